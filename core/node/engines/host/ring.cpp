#include "node/engines/host/ring.hpp"

#include <algorithm>

#include "node/engines/host/floats.hpp"

namespace fabricgate::node::host {
namespace {

// The most pieces in flight at once. With several in flight, the link stays busy while the CPU sums one piece.
constexpr std::uint64_t max_depth = 3;

}  // namespace

// Says which piece of the buffer each message carries. Each rank's block is cut into batches of `depth` pieces. A batch
// finishes its way around the ring before the next one starts, so its pieces are still in the CPU cache when they are
// forwarded. The piece that a rank receives as message m is the one that it sends as message m + depth.
class Ring::Schedule {
 public:
  Schedule(const CollectiveTraits& traits, std::uint64_t count, const Ring& ring)
      : count_(count),
        ranks_(ring.ranks_),
        // A block's sum is complete one rank before the rank that started it.
        first_block_(ring.rank_ + (traits.splits_input ? ranks_ - 1 : 0)),
        summing_steps_(traits.sums ? ranks_ - 1 : 0),
        steps_(summing_steps_ + (traits.splits_input ? 0 : ranks_ - 1)),
        depth_(std::clamp<std::uint64_t>(count / ranks_ / ring.lengths_.shortest, 1, max_depth)),
        batches_(count == 0 ? 1 : (count - 1) / (ranks_ * depth_ * ring.lengths_.longest) + 1) {}

  std::uint64_t messages() const { return batches_ * steps_ * depth_; }
  std::uint64_t depth() const { return depth_; }
  std::uint64_t longest_piece() const { return piece(0, 0).count; }
  bool sends_input(std::uint64_t message) const { return step(message) == 0; }
  bool is_forwarded(std::uint64_t message) const { return step(message) + 1 < steps_; }
  bool brings_partial_sum(std::uint64_t message) const { return step(message) < summing_steps_; }
  Slice sent(std::uint64_t message) const { return piece_after(message, step(message)); }
  Slice received(std::uint64_t message) const { return piece_after(message, step(message) + 1); }

 private:
  std::uint64_t step(std::uint64_t message) const { return message / depth_ % steps_; }

  Slice piece_after(std::uint64_t message, std::uint64_t hops) const {
    const std::uint64_t batch = message / depth_ / steps_ % batches_;
    return piece((first_block_ + 2 * ranks_ - hops) % ranks_, batch * depth_ + message % depth_);
  }

  Slice piece(std::uint64_t block, std::uint64_t index) const {
    const Slice whole = slice_of(count_, ranks_, block);
    const Slice part = slice_of(whole.count, batches_ * depth_, index);
    return {.first = whole.first + part.first, .count = part.count};
  }

  std::uint64_t count_;
  std::uint64_t ranks_;
  std::uint64_t first_block_;
  std::uint64_t summing_steps_;
  std::uint64_t steps_;
  std::uint64_t depth_;
  std::uint64_t batches_;
};

Ring::Ring(Poller& poller, int rank, int ranks, MessageLengths lengths, std::span<float> scratch)
    : poller_(poller),
      rank_(static_cast<std::uint64_t>(rank)),
      ranks_(static_cast<std::uint64_t>(ranks)),
      lengths_(lengths),
      scratch_(scratch) {}

void Ring::run(Collective collective, const Operands& operands, int times) {
  poller_.begin_operation();
  const std::span<const float> input = operands.input;
  const std::span<float> output = operands.output;
  const bool in_place = input.data() == output.data();
  if (ranks_ == 1) {
    for (int done = 0; done < times && !in_place; ++done) std::ranges::copy(input, output.begin());
    return;
  }
  Link& link = poller_.link();
  const CollectiveTraits& traits = traits_of(collective);
  const Schedule schedule(traits, input.size(), *this);
  const std::uint64_t slot = scratch_.size() / scratch_slots;
  const bool uses_spare = traits.sums && schedule.longest_piece() > slot;
  const Store store = store_for_results(output.size());

  // A finished piece is received directly into the output. That is safe, because a sum cannot arrive before this rank
  // has sent its own contribution to it.
  const auto landing = [&](std::uint64_t message) {
    const auto [first, count] = schedule.received(message);
    if (!schedule.brings_partial_sum(message)) return output.subspan(first, count);
    return uses_spare ? operands.spare.subspan(first, count) : scratch_.subspan(message % scratch_slots * slot, count);
  };
  const auto send = [&](std::uint64_t message) {
    const auto [first, count] = schedule.sent(message);
    if (!schedule.sends_input(message)) return link.send(0, output.subspan(first, count));
    if (!link.send(0, input.subspan(first, count))) return false;
    if (!traits.sums && !in_place) copy_floats(input.subspan(first, count), output.data() + first, store);
    return true;
  };
  const auto absorb = [&](std::uint64_t message) {
    if (!schedule.brings_partial_sum(message)) return;
    const std::uint64_t first = schedule.received(message).first;
    const bool needs_cache = schedule.is_forwarded(message) || in_place || uses_spare;
    add_floats(landing(message), input.data() + first, output.data() + first, needs_cache ? Store::cached : store);
  };

  const Link::Progress start = link.progress(0);
  const auto sent = [&] { return link.progress(0).sent - start.sent; };
  std::uint64_t expected = 0;
  std::uint64_t offered = 0;
  std::uint64_t absorbed = 0;
  const std::uint64_t total = schedule.messages() * static_cast<std::uint64_t>(times);
  for (std::uint64_t end = schedule.messages(); end <= total; end += schedule.messages()) {
    // Receives are posted ahead for the next operation, so that its first message finds a buffer ready, unless they
    // would land on data that is still in use. Sends and sums never run ahead.
    const std::uint64_t receivable = uses_spare ? end : total;
    while (absorbed < end || sent() < end) {
      while (expected < std::min(receivable, absorbed + scratch_slots) && link.receive(0, landing(expected)))
        ++expected;
      while (offered < std::min(end, absorbed + schedule.depth()) && send(offered)) ++offered;
      if (absorbed < std::min(end, link.progress(0).received - start.received)) {
        absorb(absorbed++);
      } else {
        poller_.wait(0, sent() < offered);
      }
    }
  }
}

}  // namespace fabricgate::node::host
