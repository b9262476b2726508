// The test data of a collective. It differs by rank, position and round, and its sums are exact in any order of adding.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/protocol/collective.hpp"

namespace fabricgate::node {

class Pattern {
 public:
  static constexpr std::size_t longest_period = 65521;

  // `count` is Buffers::count. Use a new `round` for each check, so that stale results from an earlier check cannot
  // pass.
  Pattern(Collective collective, std::uint64_t count, int rank, int ranks, std::uint64_t round);

  // A rank's input repeats after this many elements.
  std::size_t period() const { return starts_.size(); }

  // `first` is the index of the span's first element in the rank's whole input, or whole output.
  void fill(std::span<float> input, std::uint64_t first = 0) const;
  std::uint64_t count_wrong(std::span<const float> output, std::uint64_t first = 0) const;

 private:
  std::uint64_t count_wrong_sums(std::span<const float> sums, std::uint64_t position) const;
  std::uint64_t count_wrong_copies(std::span<const float> copies, std::uint64_t position, std::uint64_t sender) const;

  const CollectiveTraits& traits_;
  std::uint64_t count_;
  std::uint64_t rank_;
  std::uint64_t ranks_;
  std::int32_t range_;
  std::vector<std::int32_t> starts_;
  std::vector<float> sums_;
};

}  // namespace fabricgate::node
