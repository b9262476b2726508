#include "node/engines/host/exchange.hpp"

#include <algorithm>

#include "node/engines/host/floats.hpp"

namespace fabricgate::node::host {
namespace {

// How many messages a rank may send beyond those that it has received. Several peers at once keep the NIC busy while
// one of them is receiving from someone else. Running further ahead only pushes the queued data out of the CPU cache.
std::uint64_t lead_for(const Exchange& exchange, MessageLengths lengths) {
  constexpr std::uint64_t for_each_peer = 3;
  constexpr std::uint64_t most_peers = 8;
  const std::uint64_t full_messages = for_each_peer * std::min<std::uint64_t>(exchange.sends.size(), most_peers);
  const std::uint64_t length = std::clamp<std::uint64_t>(exchange.flow_length, 1, lengths.longest);
  return std::min<std::uint64_t>(full_messages * lengths.longest / length, Link::most_active_channels / 2);
}

// The messages in one direction, numbered in order: one of each flow in turn, so that all the flows end together.
class Sequence {
 public:
  Sequence(Link& link, bool sends, std::vector<Flow> flows, std::uint64_t flow_length, MessageLengths lengths)
      : link_(link),
        sends_(sends),
        flows_(std::move(flows)),
        pieces_(flow_length == 0 ? 1 : (flow_length - 1) / lengths.longest + 1) {
    for (const Flow& flow : flows_) starts_.push_back(progress_on(flow.channel));
  }

  std::uint64_t messages_in_round() const { return flows_.size() * pieces_; }
  std::uint64_t posted() const { return posted_; }
  std::size_t awaited_channel() const { return flows_[flow_of(completed_)].channel; }

  // Posts the messages before number `end`, as far as the link takes them.
  void post_up_to(std::uint64_t end) {
    for (; posted_ < end; ++posted_) {
      const Flow& flow = flows_[flow_of(posted_)];
      const auto [first, count] = slice_of(flow.data.size(), pieces_, posted_ / flows_.size() % pieces_);
      const std::span<float> message = flow.data.subspan(first, count);
      if (!(sends_ ? link_.send(flow.channel, message) : link_.receive(flow.channel, message))) return;
    }
  }

  // Counts only up to the first message that is still outstanding.
  std::uint64_t completed() {
    for (; completed_ < posted_; ++completed_) {
      const std::uint64_t in_flow = completed_ / flows_.size();
      if (progress_on(awaited_channel()) <= starts_[flow_of(completed_)] + in_flow) break;
    }
    return completed_;
  }

 private:
  std::size_t flow_of(std::uint64_t message) const { return message % flows_.size(); }
  std::uint64_t progress_on(std::size_t channel) const {
    return sends_ ? link_.progress(channel).sent : link_.progress(channel).received;
  }

  Link& link_;
  bool sends_;
  std::vector<Flow> flows_;
  std::uint64_t pieces_;
  std::vector<std::uint64_t> starts_;
  std::uint64_t posted_ = 0;
  std::uint64_t completed_ = 0;
};

// Copies at most one message's worth, so that the link is not left unattended for long.
void copy_some(std::vector<Copy>& copies, MessageLengths lengths, Store store) {
  Copy& copy = copies.back();
  const std::size_t count = std::min<std::uint64_t>(copy.from.size(), lengths.longest);
  copy_floats(copy.from.first(count), copy.to, store);
  copy = {.from = copy.from.subspan(count), .to = copy.to + count};
  if (copy.from.empty()) copies.pop_back();
}

}  // namespace

void run_exchange(Poller& poller, const Exchange& exchange, MessageLengths lengths, int times) {
  poller.begin_operation();
  Sequence sends(poller.link(), true, exchange.sends, exchange.flow_length, lengths);
  Sequence receives(poller.link(), false, exchange.receives, exchange.flow_length, lengths);
  const std::uint64_t lead = lead_for(exchange, lengths);
  const std::uint64_t total = sends.messages_in_round() * static_cast<std::uint64_t>(times);
  const Store store = store_for_results(exchange.flow_length * (exchange.sends.size() + exchange.copies.size()));
  std::vector<Copy> copies;
  for (int round = 1; round <= times; ++round) {
    const std::uint64_t end = sends.messages_in_round() * static_cast<std::uint64_t>(round);
    copies = exchange.copies;
    while (receives.completed() < end || sends.completed() < end || !copies.empty()) {
      // Receives are posted ahead for the next round too, so that its first messages find buffers ready.
      receives.post_up_to(std::min(total, receives.completed() + 2 * lead));
      sends.post_up_to(std::min({end, receives.completed() + lead, sends.completed() + 2 * lead}));
      if (!copies.empty()) {
        copy_some(copies, lengths, store);
        poller.poll();
      } else {
        const bool sending = receives.completed() >= end || sends.completed() < sends.posted();
        poller.wait((sending ? sends : receives).awaited_channel(), sending);
      }
    }
  }
}

Clock::time_point stream(Poller& poller, Flow send, Flow receive, MessageLengths lengths, std::uint64_t times) {
  poller.begin_operation();
  Sequence sends(poller.link(), true, {send}, send.data.size(), lengths);
  Sequence receives(poller.link(), false, {receive}, send.data.size(), lengths);
  const std::uint64_t total = sends.messages_in_round() * times;
  while (receives.completed() < total) {
    receives.post_up_to(total);
    sends.post_up_to(total);
    poller.wait(receive.channel, false);
  }
  const auto arrived = Clock::now();
  while (sends.completed() < total) {
    sends.post_up_to(total);
    poller.wait(send.channel, true);
  }
  return arrived;
}

}  // namespace fabricgate::node::host
