#pragma once

#include "model/protocol/message.hpp"

namespace fabricgate::inline model {

// One run of a collective, over a range of buffer sizes, on some or all of the nodes.
struct Job {
  struct Rank {
    std::size_t node = 0;
    RankLaunch launch;
    std::vector<std::string> nics;  // the NICs that NCCL's log should list for this node; empty if unknown
  };

  std::vector<Rank> ranks;  // indexed by rank number; never empty
  bool staged = false;

  const RankSpec& spec() const { return ranks.front().launch.spec; }
};

}  // namespace fabricgate::inline model
