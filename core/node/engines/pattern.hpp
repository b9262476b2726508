// The data that ranks reduce. It differs by rank, position and round, and its sums are exact in any order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fabricgate::node {

class Pattern {
 public:
  // A prime, so that a block that lands a power of two away from its place is still caught.
  static constexpr std::size_t period = 65521;
  static constexpr int max_ranks = 1 << 20;

  // Each check takes a new `round`, so that what an earlier one left behind cannot pass.
  Pattern(int rank, int ranks, std::uint64_t round);

  // `first` is the index of the span's first element in the whole buffer.
  void fill(std::span<float> input, std::uint64_t first = 0) const;
  std::uint64_t count_wrong(std::span<const float> sums, std::uint64_t first = 0) const;

 private:
  std::vector<float> own_;
  std::vector<float> sums_;
};

}  // namespace fabricgate::node
