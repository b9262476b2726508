// The test data that ranks reduce. It differs by rank, position and round, and its sums are exact in any order of
// adding.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fabricgate::node {

class Pattern {
 public:
  // The data repeats after this many elements. It is a prime, so that a block misplaced by a power of two is caught.
  static constexpr std::size_t period = 65521;
  static constexpr int max_ranks = 1 << 20;

  // Use a new `round` for each check, so that stale results from an earlier check cannot pass.
  Pattern(int rank, int ranks, std::uint64_t round);

  // `first` is the index of the span's first element in the whole buffer.
  void fill(std::span<float> input, std::uint64_t first = 0) const;
  std::uint64_t count_wrong(std::span<const float> sums, std::uint64_t first = 0) const;

 private:
  std::vector<float> own_;
  std::vector<float> sums_;
};

}  // namespace fabricgate::node
