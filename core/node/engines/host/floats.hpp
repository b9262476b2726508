// The loops that add and copy floats. On loopback they take up to a third of the engine's time.
#pragma once

#include <span>

namespace fabricgate::node::host {

// Whether results go through the CPU's cache. Streaming past it is faster, but only for data that is not read back
// soon, and that would not fit there anyway.
enum class Store { cached, streaming };
Store store_for_results(std::size_t buffer_floats);

// `sums` may be either operand.
void add_floats(std::span<const float> partial, const float* own, float* sums, Store store);
void copy_floats(std::span<const float> from, float* to, Store store);

}  // namespace fabricgate::node::host
