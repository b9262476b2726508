#pragma once

#include "cluster/fleet/counters.hpp"
#include "workflow/gate/gate.hpp"
#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// Runs each round's trials side by side, judges each as `run` would, and writes them into the journal.
class RoundRunner {
 public:
  RoundRunner(Journal& journal, const judge::Judge& judge, RunContext& context, double round_seconds);

  void run(const search::Round& round);
  double seconds() const { return std::chrono::duration<double>(Clock::now() - began_).count(); }

 private:
  struct Attempt;

  void prepare(Attempt& attempt) const;
  void measure(std::deque<Attempt>& attempts);
  std::set<search::Node> count_traffic(std::deque<Attempt>& attempts);
  void note(Attempt& attempt, const std::set<search::Node>& flapped);
  std::vector<std::size_t> agents() const;

  Journal& journal_;
  const judge::Judge& judge_;
  RunContext& context_;
  double round_seconds_;
  Clock::time_point began_ = Clock::now();
  int number_ = 0;
  bool cut_short_ = false;
  cluster::CounterReading counters_;
};

}  // namespace fabricgate::workflow
