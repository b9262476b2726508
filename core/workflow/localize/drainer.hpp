// --drain: takes the faulty nodes out of service, lets a retest use them, and puts back those that it clears.
#pragma once

#include <set>

#include "model/localization.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::workflow {

struct DrainOptions {
  bool enabled = false;
  std::optional<int> most_nodes;  // --max-drain; null for `default_drain_limit`
};

// The most faulty nodes that --drain acts on, in a result of that many nodes.
std::size_t default_drain_limit(std::size_t nodes);

// The nodes that an earlier result gives cause to retest: the faulty, the undecided, and those that it left drained.
std::set<std::string> suspects_in(const Localization& earlier);

// Use it with or without --drain: call `prepare` from LaunchOptions::prepare, and `act` from LaunchOptions::conclude.
class Drainer {
 public:
  // `suspects` is null unless the command has --from. It then holds the nodes that must be tested although they may be
  // out of service, and only those are ever resumed. The run goes on without any other node that is out of service.
  Drainer(DrainOptions options, std::optional<std::set<std::string>> suspects, ShowProgress announce)
      : options_(options), suspects_(std::move(suspects)), announce_(std::move(announce)) {}

  // Throws Error if --drain cannot work, or if a suspect cannot be tested. Changes no node.
  void prepare(cluster::Launcher& launcher, const plan::Request& request);

  // Drains `found.faulty` and resumes the suspects in `found.healthy`, if --drain was given, `found` is complete, and
  // neither result is an error. Adds findings to `result`, also for what failed, and then calls `record`.
  void act(const Result& launch, Result& result, Localization& found);

  // Sets `drained`, `resumed` and `commands`. Call it for every result that is saved, so that none loses a drained
  // node.
  void record(Localization& found) const;

 private:
  void require_testable() const;
  std::string why_not_to_act(const Result& launch, const Result& result, const Localization& found) const;
  void change_nodes(const std::vector<FaultyNode>& faulty, const std::vector<std::string>& cleared, Result& result);
  void drain(const std::vector<FaultyNode>& faulty, Result& result);
  void resume(std::vector<std::string> cleared, Result& result);
  bool is_ours(const std::string& node) const { return outages_.contains(node) && outages_.at(node).ours; }
  bool is_suspect(const std::string& node) const { return suspects_ && suspects_->contains(node); }
  std::string how_to_resume(const std::vector<std::string>& nodes) const;

  DrainOptions options_;
  std::optional<std::set<std::string>> suspects_;
  ShowProgress announce_;
  cluster::Scheduler* scheduler_ = nullptr;  // valid only within `with_agents`
  std::string launcher_;                     // empty if the scheduler was not needed
  std::map<std::string, cluster::Outage> outages_;
  std::vector<std::string> resumed_;
};

}  // namespace fabricgate::workflow
