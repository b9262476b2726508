#include "node/engines/host/exchange.hpp"

#include <algorithm>

namespace fabricgate::node::host {
namespace {

// Sending to more peers at once fills no more of the NIC, and only makes senders collide at the receivers.
constexpr std::size_t most_peers_sent_to = 8;
constexpr std::uint64_t sends_in_flight = 3;

std::uint64_t pieces_in(std::uint64_t count, MessageLengths lengths) {
  return count == 0 ? 1 : (count - 1) / lengths.longest + 1;
}

// Posts the messages of all the flows in one direction. A round is one pass over each flow's data.
class Direction {
 public:
  Direction(Link& link, bool sends, const std::vector<Flow>& flows, MessageLengths lengths)
      : link_(link), sends_(sends) {
    for (const Flow& flow : flows) {
      const Link::Progress start = link.progress(flow.channel);
      flows_.push_back(
          {.flow = flow, .pieces = pieces_in(flow.data.size(), lengths), .start = sends ? start.sent : start.received});
    }
  }

  // Posts messages of the first `postable` rounds. Returns a channel on which one of the first `due` rounds is still
  // incomplete, or null.
  std::optional<std::size_t> advance(std::uint64_t due, std::uint64_t postable) {
    if (due != due_) first_open_ = 0;
    due_ = due;
    while (first_open_ < flows_.size() && is_complete(flows_[first_open_])) ++first_open_;
    std::size_t room = sends_ ? most_peers_sent_to : Link::most_active_channels;
    for (std::size_t index = first_open_; index < flows_.size() && room != 0; ++index) {
      if (is_complete(flows_[index])) continue;
      post(flows_[index], postable);
      --room;
    }
    return first_open_ < flows_.size() ? std::optional(flows_[first_open_].flow.channel) : std::nullopt;
  }

 private:
  struct State {
    Flow flow;
    std::uint64_t pieces = 0;
    std::uint64_t start = 0;
    std::uint64_t posted = 0;
  };

  std::uint64_t completed(const State& state) const {
    const Link::Progress progress = link_.progress(state.flow.channel);
    return (sends_ ? progress.sent : progress.received) - state.start;
  }

  bool is_complete(const State& state) const { return completed(state) >= due_ * state.pieces; }

  void post(State& state, std::uint64_t rounds) {
    const std::uint64_t end =
        std::min(rounds * state.pieces, completed(state) + (sends_ ? sends_in_flight : Link::window));
    for (; state.posted < end; ++state.posted) {
      const auto [first, count] = slice_of(state.flow.data.size(), state.pieces, state.posted % state.pieces);
      const std::span<float> message = state.flow.data.subspan(first, count);
      if (!(sends_ ? link_.send(state.flow.channel, message) : link_.receive(state.flow.channel, message))) return;
    }
  }

  Link& link_;
  bool sends_;
  std::vector<State> flows_;
  std::uint64_t due_ = 0;
  std::size_t first_open_ = 0;
};

// Copies at most one message's worth, so that the link is not left unattended for long.
void copy_some(std::vector<Copy>& copies, MessageLengths lengths) {
  Copy& copy = copies.back();
  const std::size_t count = std::min<std::uint64_t>(copy.from.size(), lengths.longest);
  copy = {.from = copy.from.subspan(count), .to = std::copy_n(copy.from.data(), count, copy.to)};
  if (copy.from.empty()) copies.pop_back();
}

}  // namespace

void run_exchange(Poller& poller, const Exchange& exchange, MessageLengths lengths, int times) {
  poller.begin_operation();
  Direction sends(poller.link(), true, exchange.sends, lengths);
  Direction receives(poller.link(), false, exchange.receives, lengths);
  std::vector<Copy> copies;
  const auto rounds = static_cast<std::uint64_t>(times);
  for (std::uint64_t round = 1; round <= rounds; ++round) {
    copies = exchange.copies;
    while (true) {
      // Receives are posted ahead for the next round, so that its first messages find buffers ready.
      const auto receiving = receives.advance(round, rounds);
      const auto sending = sends.advance(round, round);
      if (!copies.empty()) {
        copy_some(copies, lengths);
        poller.poll();
      } else if (receiving || sending) {
        poller.wait(receiving ? *receiving : *sending, !receiving);
      } else {
        break;
      }
    }
  }
}

Clock::time_point stream(Poller& poller, Flow send, Flow receive, MessageLengths lengths, std::uint64_t times) {
  poller.begin_operation();
  Direction sends(poller.link(), true, {send}, lengths);
  Direction receives(poller.link(), false, {receive}, lengths);
  while (receives.advance(times, times)) {
    sends.advance(times, times);
    poller.wait(receive.channel, false);
  }
  const auto arrived = Clock::now();
  while (sends.advance(times, times)) poller.wait(send.channel, true);
  return arrived;
}

}  // namespace fabricgate::node::host
