#include "node/engines/host/ring.hpp"

#include <sched.h>

#include <algorithm>

namespace fabricgate::node::host {
namespace {

// How many pieces travel at once, so that the link is busy while one is being added.
constexpr std::uint64_t deepest = 3;
// Below this many floats, another message costs more than the overlap gains.
constexpr std::uint64_t shortest_overlapped = 32768;
// Polling answers sooner than waking does. It yields at every turn, since the peer may need this very core.
constexpr std::chrono::microseconds polling_time(1000);

void add(const float* partial, const float* own, float* sums, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) sums[index] = partial[index] + own[index];
}

}  // namespace

// The buffer is cut into blocks of `depth` pieces for each rank. A block goes round twice before the next starts, so
// its pieces are still in the cache when they are passed on. What a rank receives as message m, it sends as m + depth.
class Ring::Schedule {
 public:
  Schedule(std::uint64_t count, std::uint64_t rank, std::uint64_t ranks, std::uint64_t longest)
      : count_(count),
        rank_(rank),
        ranks_(ranks),
        steps_(2 * (ranks - 1)),
        depth_(std::clamp<std::uint64_t>(count / ranks / std::min(shortest_overlapped, longest), 1, deepest)),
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

Ring::Ring(Link& link, Watch& watch, int rank, int ranks, std::span<float> landing)
    : link_(link),
      watch_(watch),
      rank_(static_cast<std::uint64_t>(rank)),
      ranks_(static_cast<std::uint64_t>(ranks)),
      landing_(landing) {}

void Ring::all_reduce(std::span<const float> input, std::span<float> output, int times) {
  watch_.moved();
  if (ranks_ == 1) {
    for (int done = 0; done < times && input.data() != output.data(); ++done) std::ranges::copy(input, output.begin());
    return;
  }
  const Schedule schedule(input.size(), rank_, ranks_, landing_.size() / landing_slots);
  const std::uint64_t messages = schedule.messages();

  // A finished sum lands straight in the output. It cannot come before this rank's share of it has left.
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
  // Only the posting of receives runs on into the next operation, so that its first message finds one ready.
  const std::uint64_t total = messages * static_cast<std::uint64_t>(times);
  for (std::uint64_t end = messages; end <= total; end += messages) {
    while (absorbed < end || latest.sent - start.sent < end) {
      while (expected < std::min(total, absorbed + landing_slots) && receive(expected)) ++expected;
      while (offered < std::min(end, absorbed + schedule.depth()) && send(offered)) ++offered;
      if (absorbed < std::min(end, latest.received - start.received)) {
        absorb(absorbed++);
      } else if (const Link::Progress now = link_.poll(); now != latest) {
        latest = now;
        watch_.moved();
      } else {
        wait(latest.sent - start.sent < offered);
      }
    }
  }
}

std::span<float> Ring::slot(std::uint64_t message, std::uint64_t count) const {
  return landing_.subspan(message % landing_slots * (landing_.size() / landing_slots), count);
}

void Ring::wait(bool for_send) {
  const Seconds idle = watch_.idle();
  if (idle < polling_time) {
    sched_yield();
    return;
  }
  watch_.check(idle, [&] { return link_.describe_peer(for_send) + (for_send ? " to take data" : " to send data"); });
  link_.rest(idle);
}

}  // namespace fabricgate::node::host
