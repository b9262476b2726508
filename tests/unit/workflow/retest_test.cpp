#include "workflow/localize/retest.hpp"

#include <random>

#include "fabricgate/text.hpp"
#include "simulated_search.hpp"
#include "support/catch.hpp"

using namespace fabricgate;
using workflow::SimulatedSearch;

namespace {

Conclusion after_retest(const Localization& earlier, const workflow::Journal& journal) {
  return workflow::conclude_search(journal, {.earlier = earlier, .soak_seconds = journal.soak_seconds});
}

// Retests in which everything passes, though none of them could have found a fault on rail 1.
std::vector<workflow::Journal> weak_retests(const SimulatedSearch& healthy) {
  std::vector<workflow::Journal> journals(4, healthy.run());
  journals[0].node_group.check = find_check("nccl-all-reduce-bw-net");
  journals[1].node_group.settings.max_bytes = 512;
  journals[2].node_group.settings.ranks_per_node = 1;
  // The NIC has vanished, and another has taken its name.
  for (workflow::NicHistory& history : journals[3].nics) history.busy[1].nic.pci = "0000:0c:00.0";
  SimulatedSearch other = healthy;
  other.busy_rails = {0};
  journals.push_back(other.run());
  other = healthy;
  other.speed = [](const workflow::search::Trial&) { return 5.0; };
  journals.push_back(other.run());
  for (workflow::Journal& journal : journals) {
    if (!journal.node_group.settings.ranks_per_node) journal.node_group.settings.ranks_per_node = 2;
  }
  return journals;
}

}  // namespace

TEST_CASE("no series of weaker retests clears a fault, and one as hard as the first search does") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const SimulatedSearch healthy{.nodes = 12, .leaves = 4};
    SimulatedSearch broken = healthy;
    const workflow::search::Node node = random() % healthy.nodes;
    broken.speed = [node, kind = seed % 4](const workflow::search::Trial& trial) {
      const bool uses_rail = trial.rail.value_or(1) == 1 && trial.nodes.size() > 1;
      const auto inside = std::ranges::count_if(trial.nodes, [&](std::size_t each) { return each / 3 == node / 3; });
      const std::array slow{has(trial.nodes, node) && uses_rail, has(trial.nodes, node),
                            inside != 0 && inside != std::ssize(trial.nodes), trial.nodes.size() > 2};
      return slow[kind] ? 2.0 : 10.0;
    };
    workflow::Journal journal = broken.run();
    journal.node_group.settings.ranks_per_node = 2;
    Conclusion state = workflow::conclude_search(journal, {});
    REQUIRE(state.result.verdict == Verdict::fail);

    const std::vector<workflow::Journal> weak = weak_retests(healthy);
    for (int step = 0; step < 4; ++step) {
      state = after_retest(state.localization, weak[random() % weak.size()]);
      REQUIRE(state.result.verdict == Verdict::fail);
      CHECK(std::ranges::count(state.result.findings, "localize.not-cleared", &Finding::id) == 1);
      CHECK(workflow::inherited_flags(state.localization).at("max-bytes") == "1024");
    }
    journal = healthy.run();
    journal.node_group.settings.ranks_per_node = 2;
    state = after_retest(state.localization, journal);
    CHECK(state.result.verdict == Verdict::pass);
    CHECK(state.localization.healthy.size() == healthy.nodes);
  }
}

TEST_CASE("a retest on only the faulty NIC clears it") {
  SimulatedSearch search;
  search.speed = [](const workflow::search::Trial& trial) {
    return has(trial.nodes, 2U) && trial.rail.value_or(1) == 1 && trial.nodes.size() > 1 ? 2.0 : 10.0;
  };
  const Localization earlier = workflow::conclude_search(search.run(), {}).localization;
  REQUIRE(earlier.faulty.at(0).nic == "eth1");
  search = {.busy_rails = {1}, .speed = [](const workflow::search::Trial&) { return 5.0; }};
  CHECK(after_retest(earlier, search.run()).result.verdict == Verdict::pass);
}

TEST_CASE("an error that did not repeat outlasts a resumed search and a retest, until a soak or a faulty partner") {
  SimulatedSearch once;
  once.errors = [](const workflow::search::Trial&, std::size_t index) {
    return index == 0 ? std::vector{Finding{.id = "data.wrong"}} : std::vector<Finding>();
  };
  workflow::Journal interrupted = once.unmeasured();
  once.measure(workflow::search::plan_node_round(interrupted.testbed, {}), interrupted);
  interrupted.cut_short = Finding{.id = "run.interrupted"};
  Localization state = workflow::conclude_search(interrupted, {}).localization;
  for (int retest = 0; retest < 2; ++retest) {
    state = after_retest(state, SimulatedSearch().run()).localization;
    CHECK(state.undecided == std::vector<std::string>{"n0", "n1"});
  }
  CHECK(after_retest(state, SimulatedSearch{.soak_rounds = 3}.run()).result.verdict == Verdict::pass);

  const SimulatedSearch slow{
      .speed = [](const workflow::search::Trial& trial) { return has(trial.nodes, 0U) ? 2.0 : 10.0; }};
  CHECK(after_retest(state, slow.run()).localization.healthy_list == "n[1-5]");

  // Nor does an earlier pass stand in for the error, if the retest that saw it was cut short.
  const Localization passed = workflow::conclude_search(SimulatedSearch().run(), {}).localization;
  CHECK(after_retest(passed, interrupted).localization.healthy_list == "n[2-5]");
}

TEST_CASE("a failing path stands until that very pair passes") {
  const SimulatedSearch healthy{.nodes = 40};
  Localization earlier = workflow::conclude_search(healthy.run(), {}).localization;
  earlier.paths = {{.nodes = {"n3", "n30"}, .found_with = {{.method = *earlier.method}}}};
  CHECK(workflow::nodes_to_retest(earlier, {}).contains("n30"));
  workflow::Journal journal = healthy.run();
  CHECK(after_retest(earlier, journal).localization.paths.size() == 1);
  healthy.measure({{.nodes = {3, 30}}}, journal);
  CHECK(after_retest(earlier, journal).result.verdict == Verdict::pass);
}
