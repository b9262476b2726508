// The nodes and agents that all the tests share. Each test sets the rig up anew, and starts with an empty journal.
#pragma once

#include "workflow/accept/ledger.hpp"
#include "workflow/localize/rounds.hpp"

namespace fabricgate::workflow::accept {

class Rig {
 public:
  // `request` has one check: the network's all-reduce.
  Rig(const plan::Request& request, const judge::Judge& judge, RunContext& context, std::vector<Subject> subjects);

  // Call these two once, in this order, after the inventory has dropped its nodes.
  // The first drops the nodes that lack the others' multi-node NVLink, and says why.
  std::vector<Doubt> find_cliques();
  void start(double round_seconds, int rounds_before);

  void set_up(const Test& test);
  // The node runs no more trials. Its links are still watched.
  void drop(search::Node node);

  const plan::Request& request() const { return asked_; }
  Journal& journal() { return journal_; }
  const Journal& journal() const { return journal_; }
  RoundRunner& rounds() { return *rounds_; }
  const Subject& subject(search::Node node) const { return journal_.node_group.subjects[node]; }
  const std::string& name(search::Node node) const { return journal_.testbed.nodes[node].name; }
  std::vector<search::Node> members() const;
  std::size_t largest_clique() const;
  int ranks_per_node() const;

  // What the current test's trial measured, with only its largest size. Null if it measured nothing.
  const CheckResult* measured(std::size_t reading) const;
  // The floor of the current test for a group of this many nodes, as far as it can be known from the rounds so far.
  // It is the stated floor, else the baseline's, else the higher of the derived floor and a share of what pairs
  // reached.
  std::optional<Floor> floor_for(std::size_t nodes, Ledger& ledger) const;

 private:
  const Check& check_of(const Test& test) const;
  std::optional<Floor> stage_floor(const Test& test) const;
  const BaselineCheck* baseline_entry(std::size_t nodes) const;
  std::optional<Floor> floor_from_pairs(std::size_t nodes, Ledger& ledger) const;
  void keep(TrialRun& trial);

  const plan::Request& asked_;
  plan::Request request_;  // as the current test needs it; the runner refers to it
  Runner runner_;
  Journal journal_;
  std::optional<RoundRunner> rounds_;
  Selection cliques_;
  // How the plain pairs run, as form_node_group() chose it.
  const Check* pair_check_ = nullptr;
  Settings pair_settings_;
  std::optional<Floor> pair_floor_;

  Test test_;
  std::map<std::size_t, CheckResult> measured_;  // by reading
  std::map<std::size_t, Floor> derived_;         // by number of nodes
};

// Words a floor for TestFigures::limit_basis.
std::string basis_of(const Floor& floor);

}  // namespace fabricgate::workflow::accept
