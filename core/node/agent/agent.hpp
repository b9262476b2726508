#pragma once

#include <list>

#include "node/agent/fact_collector.hpp"

namespace fabricgate::node {

// Carries out the core's commands on one node: reports the node's facts, and starts, monitors and stops its ranks.
class Agent {
 public:
  using Send = std::function<void(const Message&)>;

  Agent(Loop& loop, StagedNode staged, Send send);

  void handle(const Message& message);
  // Stops every rank, and waits up to a few seconds for them to exit.
  void end_all_ranks();

 private:
  struct Rank {
    int job = 0;
    int rank = 0;
    std::optional<Child> process;
    std::string log;  // log lines that are not yet sent to the core
    Subscription log_timer;
    Subscription kill_timer;
  };

  void start(int job, const RankLaunch& launch);
  void stop(Rank& rank);
  void send_for(const Rank& rank, Message message);
  void buffer_log(Rank& rank, std::string_view line);
  void send_log(Rank& rank);

  Loop& loop_;
  StagedNode staged_;
  Send send_;
  std::optional<FactCollector> fact_collector_;
  std::list<Rank> ranks_;
};

}  // namespace fabricgate::node
