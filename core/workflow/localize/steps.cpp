#include "workflow/localize/steps.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/nodes/soak.hpp"

namespace fabricgate::workflow {
namespace {

using search::Node;

// The pairs among `paths` that this search has not run yet.
search::Round plan_path_round(const Journal& journal, const std::vector<FailingPath>& paths) {
  std::map<std::string, Node> free;
  for (Node node = 0; node < journal.testbed.nodes.size(); ++node) {
    if (journal.testbed.nodes[node].present) free[journal.testbed.nodes[node].name] = node;
  }
  search::Round round;
  for (const FailingPath& path : paths) {
    if (path.nodes[0] == path.nodes[1] || !free.contains(path.nodes[0]) || !free.contains(path.nodes[1])) continue;
    const std::vector<Node> pair{free.at(path.nodes[0]), free.at(path.nodes[1])};
    const auto is_it = [&](const search::Reading& reading) {
      return std::ranges::is_permutation(reading.trial.nodes, pair);
    };
    const bool one_domain = journal.testbed.nodes[pair[0]].domain == journal.testbed.nodes[pair[1]].domain;
    if (!one_domain || std::ranges::any_of(journal.readings, is_it)) continue;
    round.push_back({.purpose = TrialPurpose::node, .nodes = pair});
    for (const std::string& name : path.nodes) free.erase(name);
  }
  return round;
}

class Search {
 public:
  Search(Journal& journal, RoundRunner& rounds, const SearchSteps& steps)
      : journal_(journal), rounds_(rounds), steps_(steps) {}

  void run() {
    const search::Testbed& testbed = journal_.testbed;
    const search::Readings& readings = journal_.readings;
    classify_nodes();
    if (!steps_.earlier_paths.empty()) {
      repeat(
          journal_.further_rounds, [&] { return plan_path_round(journal_, steps_.earlier_paths); },
          [] { return "the nodes are classified; testing the pairs that failed together before"; });
      classify_nodes();
    }
    // Each node's class (healthy, faulty or undecided) is now fixed, even if the node is lost later.
    const search::Classes settled = classes();
    if (steps_.finds_parts) {
      repeat(
          journal_.further_rounds,
          [&] { return search::plan_part_round(testbed, settled, journal_.alone_margin(), readings); },
          [] { return "the nodes are classified; testing the faulty nodes' NICs"; });
    }
    repeat(
        journal_.further_rounds, [&] { return search::plan_switch_round(testbed, journal_.layout, settled, readings); },
        [] { return "the nodes are classified; testing the rails and switches"; });
    if (steps_.soak_seconds) soak(settled);
    if (!stopped_) journal_.cut_short.reset();
  }

 private:
  search::Classes classes() const { return search::classify_nodes(journal_.testbed, journal_.readings); }

  // Runs pairs until the nodes are classified, then cross-checks the result. A cross-check that changes no node's class
  // is counted in `further_rounds`, not in `rounds`.
  void classify_nodes() {
    const search::Testbed& testbed = journal_.testbed;
    const auto healths = [&] {
      std::vector<search::Health> all;
      for (const search::NodeStatus& status : classes().nodes) all.push_back(status.health);
      return all;
    };
    const auto present = [&] { return std::ranges::count(testbed.nodes, true, &search::NodeInfo::present); };
    const auto left = [&] {
      const auto absent = std::ssize(testbed.nodes) - present();
      const auto open = std::max<std::ptrdiff_t>(std::ranges::count(healths(), search::Health::undecided) - absent, 0);
      return fmt::format("{} of {} undecided so far", open, counted(present(), "node"));
    };
    for (bool checked = true; checked;) {
      repeat(journal_.rounds, [&] { return search::plan_node_round(testbed, journal_.readings); }, left);
      const auto before = healths();
      if (steps_.brief && std::ranges::count(before, search::Health::healthy) == present()) return;
      checked = step(journal_.further_rounds, search::plan_cross_check(testbed, journal_.readings),
                     "the nodes are classified; confirming that with other partners");
      if (checked && healths() != before) journal_.rounds += std::exchange(journal_.further_rounds, 0);
    }
  }

  void soak(const search::Classes& settled) {
    const double began = rounds_.seconds();
    journal_.soak_seconds = 0;
    const auto left = [&] { return *steps_.soak_seconds - *(journal_.soak_seconds = rounds_.seconds() - began); };
    repeat(
        journal_.soak_rounds,
        [&] {
          return left() > 0 ? search::plan_soak_round(journal_.testbed, settled, journal_.readings) : search::Round();
        },
        [&] { return fmt::format("{:.0f} s of the soak left", left()); });
  }

  // Runs one round. Returns false if the round is empty, or if the search must stop.
  bool step(int& count, const search::Round& round, const std::string& left) {
    if (std::optional<Finding> reason = rounds_.reason_to_stop()) {
      journal_.cut_short = std::move(reason);
      stopped_ = true;
    }
    if (stopped_ || round.empty()) return false;
    steps_.before_round(round, left);
    rounds_.run(round);
    ++count;
    steps_.after_round();
    return true;
  }

  template <class Plan, class Left>
  void repeat(int& count, Plan plan, Left left) {
    for (bool more = true; more;) more = step(count, plan(), left());
  }

  Journal& journal_;
  RoundRunner& rounds_;
  const SearchSteps& steps_;
  bool stopped_ = false;
};

}  // namespace

void run_search(Journal& journal, RoundRunner& rounds, const SearchSteps& steps) {
  journal.cut_short = {.id = "localize.unfinished"_id,
                       .severity = Severity::warning,
                       .message = "this result was saved while the search was still running"};
  Search(journal, rounds, steps).run();
}

}  // namespace fabricgate::workflow
