#pragma once

#include "node/engines/host/link.hpp"

namespace fabricgate::node::host {

struct Slice {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// One of `parts` slices that cover `count` elements. The first is the longest, and by at most one.
constexpr Slice slice_of(std::uint64_t count, std::uint64_t parts, std::uint64_t part) {
  const std::uint64_t longer = count % parts;
  return {.first = part * (count / parts) + std::min(part, longer), .count = count / parts + (part < longer ? 1 : 0)};
}

// Sums floats around a ring: each piece goes round once to be added up, and once more to be handed out.
class Ring {
 public:
  // How many partial sums can wait to be added.
  static constexpr std::size_t landing_slots = 4;

  // `landing` is cut into the slots, so it sets the longest message. It must be equally long on every rank.
  Ring(Link& link, Watch& watch, int rank, int ranks, std::span<float> landing);

  // `output` may be `input`. No rank returns before all have called, even with no elements.
  // Each of the `times` ends before the next starts.
  void all_reduce(std::span<const float> input, std::span<float> output, int times = 1);

 private:
  class Schedule;

  std::span<float> slot(std::uint64_t message, std::uint64_t count) const;
  void wait(bool for_send);

  Link& link_;
  Watch& watch_;
  std::uint64_t rank_;
  std::uint64_t ranks_;
  std::span<float> landing_;
};

}  // namespace fabricgate::node::host
