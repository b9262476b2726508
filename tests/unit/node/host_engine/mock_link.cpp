#include "mock_link.hpp"

#include <algorithm>
#include <random>
#include <thread>

#include "support/idle_control.hpp"

namespace fabricgate::testing {
namespace {

// Like a real NIC, this link may read the sender's memory only at delivery, long after the send call.
class UnreliableLink final : public node::host::Link {
 public:
  UnreliableLink(MockMesh& mesh, int rank, int ranks) : random_(rank + 1), progress_(ranks - 1) {
    for (int ahead = 1; ahead < ranks; ++ahead) {
      outgoing_.push_back(&mesh.wire(rank, rank + ahead));
      incoming_.push_back(&mesh.wire(rank + ranks - ahead, rank));
    }
  }

  bool send(std::size_t channel, std::span<const float> message) override {
    return post(*outgoing_[channel], outgoing_[channel]->sends, message);
  }
  bool receive(std::size_t channel, std::span<float> message) override {
    return post(*incoming_[channel], incoming_[channel]->receives, message);
  }
  Progress progress(std::size_t channel) const override { return progress_[channel]; }
  bool poll() override {
    bool moved = false;
    for (std::size_t channel = 0; channel < progress_.size(); ++channel) {
      const Progress now{.sent = deliver(*outgoing_[channel]), .received = deliver(*incoming_[channel])};
      moved = moved || now.sent != progress_[channel].sent || now.received != progress_[channel].received;
      progress_[channel] = now;
    }
    return moved;
  }
  bool wait_briefly(node::host::Seconds) override {
    std::this_thread::yield();
    return false;
  }
  std::string describe_peer(std::size_t, bool) const override { return "a peer"; }

 private:
  template <class Message>
  bool post(Wire& wire, std::deque<Message>& queue, Message message) {
    const std::lock_guard lock(wire.mutex);
    if (queue.size() == window || random_() % 3 == 0) return false;
    queue.push_back(message);
    return true;
  }

  std::uint64_t deliver(Wire& wire) {
    const std::lock_guard lock(wire.mutex);
    for (; !wire.sends.empty() && !wire.receives.empty() && random_() % 2 == 0; ++wire.delivered) {
      const std::span<float> target = wire.receives.front();
      wire.lengths_agree = wire.lengths_agree && wire.sends.front().size() == target.size();
      if (wire.lengths_agree) std::ranges::copy(wire.sends.front(), target.begin());
      if (wire.delivered == wire.corrupted_message) target.front() += 4;
      wire.sends.pop_front();
      wire.receives.pop_front();
    }
    return wire.delivered;
  }

  std::minstd_rand random_;
  std::vector<Progress> progress_;
  std::vector<Wire*> outgoing_;
  std::vector<Wire*> incoming_;
};

// A lane only ever asks its Control whether to stop.
}  // namespace

MockMesh::MockMesh(int ranks) : ranks_(ranks) {
  for (int from = 0; from < ranks; ++from) {
    for (int to = 0; to < ranks; ++to) wires_.try_emplace({from, to});
  }
}

void MockMesh::run(const std::function<void(int rank, node::host::Poller&)>& job) {
  std::vector<std::jthread> threads;
  threads.reserve(ranks_);
  for (int rank = 0; rank < ranks_; ++rank) {
    threads.emplace_back([&, rank] {
      const IdleControl control;
      const std::atomic<bool> abandoned = false;
      node::host::ProgressMonitor monitor(control, abandoned, 60);
      UnreliableLink link(*this, rank, ranks_);
      node::host::Poller poller(link, monitor);
      job(rank, poller);
    });
  }
}

bool MockMesh::lengths_agree() const {
  return std::ranges::all_of(wires_, [](const auto& entry) { return entry.second.lengths_agree; });
}

}  // namespace fabricgate::testing
