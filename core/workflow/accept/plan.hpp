// Which tests an acceptance runs on a cluster, and how long they should take.
#pragma once

#include "config/recipe/accept_block.hpp"
#include "model/acceptance.hpp"
#include "workflow/localize/nodes/trial.hpp"

namespace fabricgate::workflow::accept {

using Stage = config::AcceptStage;

// The smallest part of a run that --from does not repeat.
struct Test {
  enum class Kind {
    pairs,   // a search by pairs, which can tell which node is at fault
    groups,  // fixed groups that run side by side: single nodes, leaves, cliques or groups of one size
  };

  Stage stage = Stage::pairs;
  Kind kind = Kind::pairs;
  Collective collective = Collective::all_reduce;
  std::optional<std::size_t> rail;
  std::size_t size = 0;      // for the groups of `scale`: how many nodes each has, or 0 for the whole cluster
  int rounds = 1;            // on a healthy cluster, not counting a soak's own
  double round_seconds = 0;  // an estimate

  std::string id() const;
  // Whether it runs the pairs that `localize` would: an all-reduce on all the NICs.
  bool runs_plain_pairs() const;
  bool runs_nodes_alone() const { return stage == Stage::alone || stage == Stage::loopback; }
};

struct PlannedStage {
  Stage stage = Stage::inventory;
  std::vector<Test> tests;
  std::string obstacle;  // why it cannot run, although the recipe asks for it
  StageResult result;    // before it has run
};

struct Plan {
  std::vector<PlannedStage> stages;
  std::vector<LeftOut> skipped;
};

// What the plan depends on.
struct ClusterShape {
  const search::Testbed& testbed;
  const Layout& layout;
  Engine engine = Engine::nccl;
  int ranks_per_node = 1;
  std::size_t largest_clique = 0;
  bool needs_cliques = false;  // the user has named a check of cliques
};

// The first stage alone. The others depend on what it finds.
Plan plan_inventory();
Plan plan_stages(const ClusterShape& shape, const config::AcceptBlock& recipe, std::optional<double> soak_seconds);

// Chooses the parts of the switch search that belong to this test's stage.
void choose_switch_tests(const Test& test, search::Testbed& testbed);

}  // namespace fabricgate::workflow::accept
