// Tests the ring over a mock link that can refuse, delay and corrupt messages, which loopback never does.
#include "node/engines/host/ring.hpp"

#include <deque>
#include <mutex>
#include <random>
#include <thread>

#include "node/engines/pattern.hpp"
#include "support/catch.hpp"

using namespace fabricgate;
using namespace fabricgate::node::host;

namespace {

struct Wire {
  std::mutex mutex;
  std::deque<std::span<const float>> sends;
  std::deque<std::span<float>> receives;
  std::uint64_t delivered = 0;
  std::uint64_t corrupted_message = UINT64_MAX;
  bool lengths_agree = true;
};

// Like a real NIC, this link may read the sender's memory only at delivery, long after the send call.
class UnreliableLink final : public Link {
 public:
  UnreliableLink(Wire& incoming, Wire& outgoing, unsigned seed)
      : incoming_(incoming), outgoing_(outgoing), random_(seed) {}

  bool send(std::span<const float> message) override { return post(outgoing_, outgoing_.sends, message); }
  bool receive(std::span<float> message) override { return post(incoming_, incoming_.receives, message); }
  Progress poll() override { return {.sent = deliver(outgoing_), .received = deliver(incoming_)}; }
  void wait_briefly(Seconds) override { std::this_thread::yield(); }
  std::string describe_peer(bool) const override { return "a neighbour"; }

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

  Wire& incoming_;
  Wire& outgoing_;
  std::minstd_rand random_;
};

// A ring only ever asks its Control whether to stop.
struct NeverStops final : node::Control {
  void publish(const std::string&, const std::string&) override {}
  std::string lookup(const std::string&) override { return {}; }
  std::uint64_t minimum(const std::string&, std::uint64_t value) override { return value; }
  void announce(const Identity&) override {}
  void reduced(std::uint64_t) override {}
  void connected(const HostLink&) override {}
  void measured(const Measurement&) override {}
  void report(const HostReport&) override {}
  bool stop_requested() const override { return false; }
};

// Wire r leads to rank r. Returns the number of wrong sums across all the ranks.
std::uint64_t wrong_sums(std::vector<Wire>& wires, std::size_t count, bool in_place) {
  const int ranks = static_cast<int>(wires.size());
  std::atomic<std::uint64_t> wrong = 0;
  const auto run_rank = [&](int rank) {
    const NeverStops control;
    const std::atomic<bool> abandoned = false;
    ProgressMonitor monitor(control, abandoned, 60);
    UnreliableLink link(wires[rank], wires[(rank + 1) % ranks], rank + 1);
    std::vector<float> scratch(Ring::scratch_slots * 8);
    std::vector<float> input(count);
    std::vector<float> output(count);
    const node::Pattern pattern(Collective::all_reduce, 1, rank, ranks, 0);
    pattern.fill(in_place ? output : input);
    // Out of place, every repeat must give the same sums, so a repeat that overwrites another's data is caught.
    Ring(link, monitor, rank, ranks, scratch).all_reduce(in_place ? output : input, output, in_place ? 1 : 3);
    wrong += pattern.count_wrong(output);
  };
  std::vector<std::thread> threads;
  threads.reserve(wires.size());
  for (int rank = 0; rank < ranks; ++rank) threads.emplace_back(run_rank, rank);
  for (std::thread& thread : threads) thread.join();
  return wrong;
}

}  // namespace

TEST_CASE("sums are right however the link refuses and delays") {
  const std::size_t ranks = GENERATE(2U, 3U, 7U);
  const std::size_t count = GENERATE(0U, 1U, 6U, 49U, 225U);
  const bool in_place = GENERATE(false, true);
  CAPTURE(ranks, count, in_place);
  std::vector<Wire> wires(ranks);
  CHECK(wrong_sums(wires, count, in_place) == 0);
  for (const Wire& wire : wires) CHECK(wire.lengths_agree);
}

TEST_CASE("a partial sum that is corrupted on the wire is wrong on every rank") {
  std::vector<Wire> wires(3);
  wires[1].corrupted_message = 0;
  CHECK(wrong_sums(wires, 100, true) == 3);
}
