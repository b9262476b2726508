#pragma once

#include <deque>

#include "workflow/localize/journal.hpp"
#include "workflow/runner/runner.hpp"

namespace fabricgate::workflow {

// Null unless the command was interrupted, or has used up its time.
std::optional<Finding> find_interruption(const RunContext& context);

// Gives each round of the search to the runner, and writes the outcomes into the journal.
class RoundRunner {
 public:
  // `rounds_before` continues the numbering of a run that is resumed.
  RoundRunner(Journal& journal, Runner& runner, double round_seconds, int rounds_before = 0);

  void run(const search::Round& round);
  // Null if more rounds can run.
  std::optional<Finding> reason_to_stop() const;
  int rounds() const { return number_; }
  double seconds() const { return std::chrono::duration<double>(Clock::now() - began_).count(); }

  // If set, it is called with each trial just after its reading has been added to the journal.
  std::function<void(TrialRun&)> on_reading;

 private:
  struct Attempt;

  // True if the relay was lost and no node could take over.
  bool is_cut_off() const;
  void prepare(Attempt& attempt) const;
  bool confirm_relay();
  cluster::CounterReading confirmed(cluster::CounterReading reading);
  std::set<search::Node> measure(std::deque<Attempt>& attempts);
  void record_lost_nodes();
  void record(Attempt& attempt, const std::set<search::Node>& flapped);
  std::vector<std::size_t> agents() const;

  Journal& journal_;
  Runner& runner_;
  RunContext& context_;
  double round_seconds_;
  Clock::time_point began_ = Clock::now();
  int number_;
  bool cut_short_ = false;
  bool relay_lost_ = false;  // in this round
  cluster::CounterReading counters_;
};

}  // namespace fabricgate::workflow
