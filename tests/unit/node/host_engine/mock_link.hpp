// Links between threads that refuse, delay and corrupt messages, which loopback never does.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "node/engines/host/poller.hpp"

namespace fabricgate::testing {

// One direction between two ranks.
struct Wire {
  std::mutex mutex;
  std::deque<std::span<const float>> sends;
  std::deque<std::span<float>> receives;
  std::uint64_t delivered = 0;
  std::uint64_t corrupted_message = UINT64_MAX;
  bool lengths_agree = true;
};

// On rank r, channel c sends to rank r + c + 1.
class MockMesh {
 public:
  explicit MockMesh(int ranks);

  Wire& wire(int from, int to) { return wires_.at({from % ranks_, to % ranks_}); }
  // Runs the job as every rank at once.
  void run(const std::function<void(int rank, node::host::Poller&)>& job);
  bool lengths_agree() const;

 private:
  int ranks_;
  std::map<std::pair<int, int>, Wire> wires_;
};

}  // namespace fabricgate::testing
