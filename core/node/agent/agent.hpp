#pragma once

#include <list>

#include "node/agent/surveyor.hpp"

namespace fabricgate::node {

// Obeys the core on one node: reports its facts, and starts, watches and stops its ranks.
class Agent {
 public:
  using Send = std::function<void(const Message&)>;

  Agent(Loop& loop, Stage stage, Send send);

  void obey(const Message& message);
  // Returns when no rank is left.
  void end_all_ranks();

 private:
  struct Rank {
    int job = 0;
    int rank = 0;
    std::optional<Child> process;
    std::string log;  // not yet sent
    Subscription log_timer;
    Subscription kill_timer;
  };

  void start(int job, const RankLaunch& launch);
  void stop(Rank& rank);
  void tell(const Rank& rank, Message message);
  void keep_log(Rank& rank, std::string_view line);
  void send_log(Rank& rank);

  Loop& loop_;
  Stage stage_;
  Send send_;
  std::optional<Surveyor> surveyor_;
  std::list<Rank> ranks_;
};

}  // namespace fabricgate::node
