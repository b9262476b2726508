#pragma once

#include "model/protocol/collective.hpp"
#include "node/engines/host/poller.hpp"

namespace fabricgate::node::host {

// All-reduce, all-gather and reduce-scatter of floats, around a ring. Each piece goes around once to be summed, once to
// be distributed, or both.
class Ring {
 public:
  // How many partial sums can wait to be added.
  static constexpr std::size_t scratch_slots = 4;

  // All three are equally long. For all-gather and reduce-scatter they hold one block for each rank. All-gather reads
  // only this rank's block of the input, and reduce-scatter's result is this rank's block of the output.
  struct Operands {
    std::span<const float> input;
    std::span<float> output;  // may be the same as `input`
    std::span<float> spare;   // takes the partial sums that are too long for a slot; may be `output` if `input` is not
  };

  // `scratch` is divided into the slots.
  Ring(Poller& poller, int rank, int ranks, MessageLengths lengths, std::span<float> scratch);

  // No rank returns until every rank has made this call, even if the buffers are empty. Repeats the operation `times`
  // times, without overlap.
  void run(Collective collective, const Operands& operands, int times = 1);

 private:
  class Schedule;

  Poller& poller_;
  std::uint64_t rank_;
  std::uint64_t ranks_;
  MessageLengths lengths_;
  std::span<float> scratch_;
};

}  // namespace fabricgate::node::host
