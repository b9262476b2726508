#pragma once

#include "node/engines/host/link.hpp"

namespace fabricgate::node::host {

struct Slice {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// Splits `count` elements into `parts` slices, and returns slice number `part`. Lengths differ by at most one, and the
// longer slices come first.
constexpr Slice slice_of(std::uint64_t count, std::uint64_t parts, std::uint64_t part) {
  const std::uint64_t longer = count % parts;
  return {.first = part * (count / parts) + std::min(part, longer), .count = count / parts + (part < longer ? 1 : 0)};
}

// A ring all-reduce of floats. Each piece goes around the ring once to be summed, and once more to distribute the sum.
class Ring {
 public:
  // How many partial sums can wait to be added.
  static constexpr std::size_t scratch_slots = 4;

  // `scratch` is divided into the slots, so its size sets the longest message. `scratch` must be the same size on every
  // rank.
  Ring(Link& link, ProgressMonitor& monitor, int rank, int ranks, std::span<float> scratch);

  // `output` may be the same as `input`. No rank returns until every rank has made this call, even if the buffers are
  // empty. Repeats the operation `times` times, without overlap.
  void all_reduce(std::span<const float> input, std::span<float> output, int times = 1);

 private:
  class Schedule;

  std::span<float> slot(std::uint64_t message, std::uint64_t count) const;
  void wait(bool for_send);

  Link& link_;
  ProgressMonitor& monitor_;
  std::uint64_t rank_;
  std::uint64_t ranks_;
  std::span<float> scratch_;
};

}  // namespace fabricgate::node::host
