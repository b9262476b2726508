#include "node/engines/host/floats.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace fabricgate::node::host {
namespace {

using FourFloats [[gnu::vector_size(16)]] = float;

template <class Value>
Value load(const float* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// `compute(index, Value())` gives the Value that belongs at `to + index`. `source` is the operand that is not cached.
template <class Compute>
void write_floats(float* to, std::size_t count, [[maybe_unused]] const float* source, [[maybe_unused]] Store store,
                  Compute compute) {
  constexpr std::size_t line = 16;
  std::size_t done = 0;
  const auto starts_line = [&] { return reinterpret_cast<std::uintptr_t>(to + done) % (line * sizeof(float)) == 0; };
  for (; done < count && !starts_line(); ++done) to[done] = compute(done, float());
#ifdef __SSE__
  constexpr std::size_t prefetch_distance = 1024;
  for (; store == Store::streaming && done + line <= count; done += line) {
    __builtin_prefetch(source + std::min(done + prefetch_distance, count), 0, 2);
    for (std::size_t index = done; index < done + line; index += 4)
      _mm_stream_ps(to + index, compute(index, FourFloats()));
  }
  _mm_sfence();
#endif
  for (; done + 4 <= count; done += 4) {
    const FourFloats values = compute(done, FourFloats());
    std::memcpy(to + done, &values, sizeof values);
  }
  for (; done < count; ++done) to[done] = compute(done, float());
}

}  // namespace

Store store_for_results(std::size_t buffer_floats) {
  constexpr std::size_t cached_bytes = 4U << 20U;
  return buffer_floats * sizeof(float) > cached_bytes ? Store::streaming : Store::cached;
}

void add_floats(std::span<const float> partial, const float* own, float* sums, Store store) {
  write_floats(sums, partial.size(), own, store, [&]<class Value>(std::size_t index, Value) {
    return load<Value>(partial.data() + index) + load<Value>(own + index);
  });
}

void copy_floats(std::span<const float> from, float* to, Store store) {
  if (store == Store::cached) {
    std::ranges::copy(from, to);
    return;
  }
  write_floats(to, from.size(), from.data(), store,
               [&]<class Value>(std::size_t index, Value) { return load<Value>(from.data() + index); });
}

}  // namespace fabricgate::node::host
