#include "node/engines/pattern.hpp"

#include <algorithm>

namespace fabricgate::node {
namespace {

std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ (value >> 31U)) * 0x9e3779b97f4a7c15U;
  value = (value ^ (value >> 29U)) * 0xd6e8feb86659fd93U;
  return value ^ (value >> 32U);
}

template <class Visit>
void for_each_period(std::size_t count, std::uint64_t first, Visit visit) {
  for (std::size_t done = 0; done < count;) {
    const std::size_t phase = (first + done) % Pattern::period;
    const std::size_t length = std::min(count - done, Pattern::period - phase);
    visit(done, phase, length);
    done += length;
  }
}

}  // namespace

// Rank r holds 1 + (start + r) mod range, so the sum over all ranks has a closed form. A float holds integers exactly
// only up to 2^24, so more ranks mean a smaller range. No value is zero, so a missing rank always changes the sum.
Pattern::Pattern(int rank, int ranks, std::uint64_t round) : own_(period), sums_(period) {
  const auto count = static_cast<std::uint64_t>(ranks);
  const std::uint64_t range = (std::uint64_t{1} << 24U) / count;
  const auto sum_below = [range](std::uint64_t end) {
    const std::uint64_t rest = end % range;
    return (end / range * range * (range + 1) + rest * (rest + 1)) / 2;
  };
  for (std::size_t position = 0; position < period; ++position) {
    const std::uint64_t start = scramble(scramble(round + 1) + position) % range;
    own_[position] = static_cast<float>(1 + (start + static_cast<std::uint64_t>(rank)) % range);
    sums_[position] = static_cast<float>(sum_below(start + count) - sum_below(start));
  }
}

void Pattern::fill(std::span<float> input, std::uint64_t first) const {
  for_each_period(input.size(), first, [&](std::size_t done, std::size_t phase, std::size_t length) {
    std::copy_n(own_.data() + phase, length, input.data() + done);
  });
}

std::uint64_t Pattern::count_wrong(std::span<const float> sums, std::uint64_t first) const {
  std::uint64_t wrong = 0;
  for_each_period(sums.size(), first, [&](std::size_t done, std::size_t phase, std::size_t length) {
    std::uint32_t differing = 0;
    for (std::size_t index = 0; index < length; ++index) differing += sums[done + index] != sums_[phase + index];
    wrong += differing;
  });
  return wrong;
}

}  // namespace fabricgate::node
