// Sends to and receives from several peers. All-to-all and send-receive are exchanges.
#pragma once

#include <vector>

#include "node/engines/host/poller.hpp"

namespace fabricgate::node::host {

struct Flow {
  std::size_t channel = 0;
  std::span<float> data;
};

struct Copy {
  std::span<const float> from;
  float* to = nullptr;
};

// The flows take turns. There must be as many sends as receives, and each flow must have the same place in its sender's
// list as in its receiver's.
struct Exchange {
  std::uint64_t flow_length = 0;  // that of the longest flow on any rank
  std::vector<Flow> sends;
  std::vector<Flow> receives;
  std::vector<Copy> copies;  // the rank's own block, which crosses no link
};

// Repeats the exchange `times` times, without overlap.
void run_exchange(Poller& poller, const Exchange& exchange, MessageLengths lengths, int times = 1);

// Sends and receives equally long flows `times` times over, without a pause. Returns when the last message arrived.
Clock::time_point stream(Poller& poller, Flow send, Flow receive, MessageLengths lengths, std::uint64_t times);

}  // namespace fabricgate::node::host
