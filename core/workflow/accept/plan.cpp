#include "workflow/accept/plan.hpp"

#include <cmath>

#include <fmt/format.h>

#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/switches/search.hpp"

namespace fabricgate::workflow::accept {
namespace {

// Estimates, most of which is the time to start the ranks. Progress replaces them with the times that it measures.
constexpr double inventory_seconds = 10;
constexpr double gpu_round_seconds = 15;
constexpr double host_round_seconds = 1;

// Plays the test's search on nodes that are all healthy.
int rounds_if_healthy(const Test& test, const ClusterShape& shape) {
  search::Testbed testbed = shape.testbed;
  choose_switch_tests(test, testbed);
  const double gbs = 2 * testbed.floor_gbs.value_or(1);
  search::Readings readings;
  int rounds = 0;
  const auto play = [&](const search::Round& round) {
    if (!round.empty()) ++rounds;
    for (const search::Trial& trial : round)
      readings.push_back({.trial = trial, .round = rounds, .ending = TrialOutcome::measured, .busbw_gbs = gbs});
    return !round.empty();
  };
  while (play(search::plan_node_round(testbed, readings)) ||
         (test.stage == Stage::pairs && play(search::plan_cross_check(testbed, readings)))) {
  }
  const search::Classes classes = search::classify_nodes(testbed, readings);
  while (play(search::plan_switch_round(testbed, shape.layout, classes, readings))) {
  }
  return rounds;
}

std::size_t count_nodes(const ClusterShape& shape) {
  return static_cast<std::size_t>(std::ranges::count(shape.testbed.nodes, true, &search::NodeInfo::present));
}

// Empty if the stage applies.
std::string why_not_applicable(Stage stage, const ClusterShape& shape, std::optional<double> soak_seconds) {
  const bool on_gpus = shape.engine == Engine::nccl;
  const auto has_nodes = [](const Switch& each) { return !each.nodes.empty(); };
  if ((stage == Stage::alone || stage == Stage::cliques) && !on_gpus) return "the host engine uses no GPU or NVLink";
  if ((stage == Stage::alone || stage == Stage::loopback) && on_gpus && shape.ranks_per_node < 2)
    return "each node runs only one GPU";
  if (stage == Stage::rails && shape.testbed.rails < 2)
    return "the nodes have no two NICs that can be tested separately";
  if (stage == Stage::leaves && shape.layout.switches.empty()) return "no --topology was given";
  if (stage == Stage::leaves && std::ranges::count_if(shape.layout.switches, has_nodes) < 2)
    return "all the nodes are under one leaf";
  if (stage == Stage::cliques && shape.largest_clique < 2) return "no two nodes were found in one NVLink clique";
  if (stage == Stage::soak && !soak_seconds) return "no --soak was given";
  return "";
}

std::vector<Test> scale_tests(std::size_t nodes, bool has_pairs_stage) {
  std::vector<Test> tests;
  for (const Collective collective : config::scale_collectives) {
    if (collective != Collective::all_reduce || !has_pairs_stage)
      tests.push_back({.stage = Stage::scale, .collective = collective});
  }
  const auto add_groups = [&](std::size_t size) {
    for (const Collective collective : config::scale_collectives)
      tests.push_back({.stage = Stage::scale, .kind = Test::Kind::groups, .collective = collective, .size = size});
  };
  for (std::size_t size = 4; 2 * size <= nodes; size *= 2) add_groups(size);
  if (nodes > 2) add_groups(0);
  return tests;
}

std::vector<Test> tests_of(Stage stage, const ClusterShape& shape, bool has_pairs_stage) {
  const Test pairs{.stage = stage};
  const Test groups{.stage = stage, .kind = Test::Kind::groups};
  if (stage == Stage::inventory) return {};
  if (groups.runs_nodes_alone()) return {groups};
  if (stage == Stage::leaves || stage == Stage::cliques) return {pairs, groups};
  if (stage == Stage::scale) return scale_tests(count_nodes(shape), has_pairs_stage);
  if (stage != Stage::rails) return {pairs};
  std::vector<Test> tests(shape.testbed.rails, pairs);
  for (std::size_t rail = 0; rail < tests.size(); ++rail) tests[rail].rail = rail;
  return tests;
}

std::string describe_tests(Stage stage, const ClusterShape& shape, std::optional<double> soak_seconds) {
  switch (stage) {
    case Stage::inventory:
      return "each node's hardware and settings, against `expect`, its platform and the other nodes";
    case Stage::alone:
      return "an all-reduce inside each node, over NVLink or PCIe";
    case Stage::loopback:
      return "an all-reduce inside each node, forced through its own NICs";
    case Stage::pairs:
      return "an all-reduce between pairs of nodes, on all their NICs";
    case Stage::rails:
      return "pairs of nodes on each of the " + counted(shape.testbed.rails, "rail") + " by itself";
    case Stage::latency:
      return "the time of a small all-reduce between pairs of nodes";
    case Stage::leaves:
      return "each uplink, and the nodes under each leaf together";
    case Stage::cliques:
      return "pairs inside each NVLink clique, and then each whole clique";
    case Stage::scale:
      return "all-reduce, all-gather and all-to-all, on groups that double from 2 nodes to the whole cluster";
    case Stage::soak:
      return "pairs with changing partners for " + format_duration(soak_seconds.value_or(0));
  }
  return "";
}

void estimate_times(PlannedStage& planned, const ClusterShape& shape, std::optional<double> soak_seconds) {
  const double round_seconds = shape.engine == Engine::nccl ? gpu_round_seconds : host_round_seconds;
  // The pair tests of one stage all take the same number of rounds.
  std::optional<int> pair_rounds;
  for (Test& test : planned.tests) {
    if (test.kind == Test::Kind::pairs) {
      if (!pair_rounds) pair_rounds = rounds_if_healthy(test, shape);
      test.rounds = *pair_rounds;
    }
    test.round_seconds = round_seconds;
    const double soak = test.stage == Stage::soak ? soak_seconds.value_or(0) : 0;
    planned.result.expected_rounds += test.rounds + static_cast<int>(std::min(std::ceil(soak / round_seconds), 1e9));
    planned.result.expected_seconds += test.rounds * round_seconds + soak;
  }
  if (planned.stage == Stage::inventory) planned.result.expected_seconds = inventory_seconds;
}

}  // namespace

std::string Test::id() const {
  const std::string who = kind == Kind::pairs ? "pairs" : size == 0 ? "groups" : fmt::format("groups of {}", size);
  return fmt::format("{}: {} on {}{}", name_of(stage), name_of(collective), who,
                     rail ? fmt::format(", rail {}", *rail) : "");
}

bool Test::runs_plain_pairs() const {
  return kind == Kind::pairs && collective == Collective::all_reduce &&
         has(std::array{Stage::pairs, Stage::leaves, Stage::scale, Stage::soak}, stage);
}

void choose_switch_tests(const Test& test, search::Testbed& testbed) {
  testbed.tests_rails = test.stage == Stage::pairs;
  testbed.tests_uplinks = test.stage == Stage::leaves;
  testbed.tests_all_together = false;
}

Plan plan_stages(const ClusterShape& shape, const config::AcceptBlock& recipe, std::optional<double> soak_seconds) {
  // A limit for a stage asks for that stage, just as listing it does.
  const auto is_demanded = [&](Stage stage) {
    const auto is_its = [&](const auto& floor) { return floor.first.first == stage; };
    return has(recipe.stages, stage) || std::ranges::any_of(recipe.floors, is_its) ||
           (stage == Stage::latency && recipe.max_latency_us) || (stage == Stage::cliques && shape.needs_cliques) ||
           (stage == Stage::soak && soak_seconds);
  };
  const auto is_chosen = [&](Stage stage) {
    return recipe.stages.empty() || stage == Stage::inventory || is_demanded(stage);
  };
  Plan plan;
  for (std::size_t index = 0; index < spellings(Stage()).size(); ++index) {
    const auto stage = static_cast<Stage>(index);
    const std::string name(name_of(stage));
    const std::string obstacle = why_not_applicable(stage, shape, soak_seconds);
    if (!is_chosen(stage) || (!obstacle.empty() && !is_demanded(stage))) {
      plan.skipped.push_back({name, is_chosen(stage) ? obstacle : "the recipe does not list it"});
      continue;
    }
    PlannedStage& planned = plan.stages.emplace_back(
        PlannedStage{.stage = stage,
                     .obstacle = obstacle,
                     .result = {.name = name, .tests = describe_tests(stage, shape, soak_seconds)}});
    if (obstacle.empty()) planned.tests = tests_of(stage, shape, is_chosen(Stage::pairs));
    estimate_times(planned, shape, soak_seconds);
  }
  return plan;
}

Plan plan_inventory() {
  return plan_stages({.testbed = {}, .layout = {}}, {.stages = {Stage::inventory}}, std::nullopt);
}

}  // namespace fabricgate::workflow::accept
