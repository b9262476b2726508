#include "node/engines/host/ring.hpp"

#include <sched.h>

#include <algorithm>

namespace fabricgate::node::host {
namespace {

// The most pieces in flight at once. With several in flight, the link stays busy while the CPU sums one piece.
constexpr std::uint64_t max_depth = 3;
// Pieces are not split below this many floats, because an extra message would cost more than the overlap saves.
constexpr std::uint64_t shortest_overlapped = 32768;
// How long to poll before sleeping. Polling has lower latency. The thread yields the CPU after each poll, because the
// peer may run on the same CPU.
constexpr std::chrono::microseconds polling_time(1000);

void add(const float* partial, const float* own, float* sums, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) sums[index] = partial[index] + own[index];
}

}  // namespace

// Says which piece of the buffer each message carries. The buffer is cut into blocks, each with `depth` pieces per
// rank. A block goes around the ring twice before the next one starts, so its pieces are still in the CPU cache when
// they are forwarded. The piece that a rank receives as message m is the one that it sends as message m + depth.
class Ring::Schedule {
 public:
  Schedule(std::uint64_t count, std::uint64_t rank, std::uint64_t ranks, std::uint64_t longest)
      : count_(count),
        rank_(rank),
        ranks_(ranks),
        steps_(2 * (ranks - 1)),
        depth_(std::clamp<std::uint64_t>(count / ranks / std::min(shortest_overlapped, longest), 1, max_depth)),
        blocks_(count == 0 ? 1 : (count - 1) / (ranks * depth_ * longest) + 1) {}

  std::uint64_t messages() const { return blocks_ * steps_ * depth_; }
  std::uint64_t depth() const { return depth_; }
  bool sends_input(std::uint64_t message) const { return step(message) == 0; }
  bool brings_partial_sum(std::uint64_t message) const { return step(message) < ranks_ - 1; }
  Slice sent(std::uint64_t message) const { return piece(message, step(message)); }
  Slice received(std::uint64_t message) const { return piece(message, step(message) + 1); }

 private:
  std::uint64_t step(std::uint64_t message) const { return message / depth_ % steps_; }

  Slice piece(std::uint64_t message, std::uint64_t hops) const {
    const std::uint64_t block = message / depth_ / steps_ % blocks_;
    const std::uint64_t origin = (rank_ + 2 * ranks_ - hops) % ranks_;
    return slice_of(count_, blocks_ * ranks_ * depth_, (block * ranks_ + origin) * depth_ + message % depth_);
  }

  std::uint64_t count_;
  std::uint64_t rank_;
  std::uint64_t ranks_;
  std::uint64_t steps_;
  std::uint64_t depth_;
  std::uint64_t blocks_;
};

Ring::Ring(Link& link, ProgressMonitor& monitor, int rank, int ranks, std::span<float> scratch)
    : link_(link),
      monitor_(monitor),
      rank_(static_cast<std::uint64_t>(rank)),
      ranks_(static_cast<std::uint64_t>(ranks)),
      scratch_(scratch) {}

void Ring::all_reduce(std::span<const float> input, std::span<float> output, int times) {
  monitor_.note_progress();
  if (ranks_ == 1) {
    for (int done = 0; done < times && input.data() != output.data(); ++done) std::ranges::copy(input, output.begin());
    return;
  }
  const Schedule schedule(input.size(), rank_, ranks_, scratch_.size() / scratch_slots);
  const std::uint64_t messages = schedule.messages();

  // A finished sum is received directly into the output. That is safe, because the sum cannot arrive before this rank
  // has sent its own contribution to it.
  const auto receive = [&](std::uint64_t message) {
    const auto [first, count] = schedule.received(message);
    return link_.receive(schedule.brings_partial_sum(message) ? slot(message, count) : output.subspan(first, count));
  };
  const auto send = [&](std::uint64_t message) {
    const auto [first, count] = schedule.sent(message);
    return link_.send((schedule.sends_input(message) ? input : output).subspan(first, count));
  };
  const auto absorb = [&](std::uint64_t message) {
    if (!schedule.brings_partial_sum(message)) return;
    const auto [first, count] = schedule.received(message);
    add(slot(message, count).data(), input.data() + first, output.data() + first, count);
  };

  const Link::Progress start = link_.poll();
  Link::Progress latest = start;
  std::uint64_t expected = 0;
  std::uint64_t offered = 0;
  std::uint64_t absorbed = 0;
  // Receives may be posted ahead for the next operation, so that its first message finds a buffer ready. Sends and sums
  // never run ahead.
  const std::uint64_t total = messages * static_cast<std::uint64_t>(times);
  for (std::uint64_t end = messages; end <= total; end += messages) {
    while (absorbed < end || latest.sent - start.sent < end) {
      while (expected < std::min(total, absorbed + scratch_slots) && receive(expected)) ++expected;
      while (offered < std::min(end, absorbed + schedule.depth()) && send(offered)) ++offered;
      if (absorbed < std::min(end, latest.received - start.received)) {
        absorb(absorbed++);
      } else if (const Link::Progress now = link_.poll(); now != latest) {
        latest = now;
        monitor_.note_progress();
      } else {
        wait(latest.sent - start.sent < offered);
      }
    }
  }
}

std::span<float> Ring::slot(std::uint64_t message, std::uint64_t count) const {
  return scratch_.subspan(message % scratch_slots * (scratch_.size() / scratch_slots), count);
}

void Ring::wait(bool for_send) {
  const Seconds idle = monitor_.idle();
  if (idle < polling_time) {
    sched_yield();
    return;
  }
  monitor_.check(idle, [&] { return link_.describe_peer(for_send) + (for_send ? " to take data" : " to send data"); });
  link_.wait_briefly(idle);
}

}  // namespace fabricgate::node::host
