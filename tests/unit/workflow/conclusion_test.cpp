#include <random>

#include "fabricgate/text.hpp"
#include "simulated_search.hpp"
#include "support/catch.hpp"

using namespace fabricgate;
using workflow::SimulatedSearch;

namespace {

using NodeNames = std::vector<std::string>;

bool includes_node(const workflow::search::Trial& trial, workflow::search::Node node) {
  return has(trial.nodes, node);
}

SimulatedSearch with_slow_n0() {
  return {.speed = [](const workflow::search::Trial& trial) { return includes_node(trial, 0) ? 1.0 : 10.0; }};
}

}  // namespace

TEST_CASE("a node is no longer faulty once its partners turn out to flap") {
  workflow::Journal journal = with_slow_n0().run();
  const Localization steady = workflow::conclude_search(journal, {}).localization;
  REQUIRE(steady.faulty.size() == 1);
  CHECK(steady.faulty[0].node == "n0");

  for (std::size_t node = 1; node < 6; ++node) journal.nics[node].flaps = std::vector<LinkFlap>{{"eth0", 1, 1}};
  const Localization unsteady = workflow::conclude_search(journal, {}).localization;
  CHECK(unsteady.faulty.empty());
  CHECK(unsteady.commands.empty());
  CHECK(unsteady.undecided.size() == 6);
}

TEST_CASE("one error in any trial leaves the nodes that may have caused it undecided, and blames none") {
  std::set<TrialPurpose> purposes;
  for (unsigned seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    SimulatedSearch search{.nodes = 4 + random() % 13, .soak_rounds = static_cast<int>(random() % 2 * 4)};
    if (search.nodes >= 9) search.leaves = 1 + random() % 3;
    const workflow::Journal clean = search.run();
    REQUIRE(workflow::conclude_search(clean, {}).result.verdict == Verdict::pass);

    const std::size_t failing = random() % clean.readings.size();
    const workflow::search::Trial& trial = clean.readings[failing].trial;
    purposes.insert(trial.purpose);
    const std::string one = SimulatedSearch::name(trial.nodes[random() % trial.nodes.size()]);
    const Finding error = std::array{Finding{.id = "data.wrong"}, Finding{.id = "rank.died", .node = one},
                                     Finding{.id = "rank.hang", .node = one}, Finding{.id = "rank.hang"},
                                     Finding{.id = "nccl.network-missing", .node = one}}[random() % 5];
    search.errors = [&](const workflow::search::Trial&, std::size_t index) {
      return index == failing ? std::vector{error} : std::vector<Finding>();
    };
    const Conclusion found = workflow::conclude_search(search.run(), {});
    CHECK(found.result.verdict == Verdict::inconclusive);
    const NodeNames all = workflow::names_in(clean.testbed, trial.nodes);
    for (const std::string& node : error.node ? NodeNames{one} : all) CHECK(has(found.localization.undecided, node));
    for (const std::string& node : found.localization.undecided) CHECK(has(all, node));
  }
  CHECK(purposes == std::set{TrialPurpose::node, TrialPurpose::leaf, TrialPurpose::uplink, TrialPurpose::together,
                             TrialPurpose::soak});
}

TEST_CASE("a faulty node explains its partners' errors, but not a crash of theirs") {
  SimulatedSearch search;
  search.errors = [](const workflow::search::Trial& trial, std::size_t) {
    return includes_node(trial, 0) ? std::vector{Finding{.id = "data.wrong"}} : std::vector<Finding>();
  };
  CHECK(workflow::conclude_search(search.run(), {}).localization.healthy_list == "n[1-5]");

  search = with_slow_n0();
  search.errors = [](const workflow::search::Trial&, std::size_t index) {
    return index == 0 ? std::vector{Finding{.id = "rank.died", .node = "n1"}} : std::vector<Finding>();
  };
  CHECK(has(workflow::conclude_search(search.run(), {}).localization.undecided, "n1"));
}

TEST_CASE("a dead uplink or path explains the hangs across it, and its nodes stay healthy") {
  const auto hang_if = [](bool hangs) {
    return hangs ? std::vector{Finding{.id = "rank.hang"}} : std::vector<Finding>();
  };
  SimulatedSearch search{.nodes = 12, .leaves = 4};
  search.errors = [&](const workflow::search::Trial& trial, std::size_t) {
    const auto [low, high] = std::ranges::minmax(trial.nodes);
    return hang_if(low < 3 && high >= 3);
  };
  const Localization uplink = workflow::conclude_search(search.run(), {}).localization;
  CHECK(uplink.switches.size() == 1);
  CHECK(uplink.healthy.size() == 12);

  search = {.nodes = 8};
  search.errors = [&](const workflow::search::Trial& trial, std::size_t) {
    const auto [low, high] = std::ranges::minmax(trial.nodes);
    return hang_if(low < 4 && high >= 4);
  };
  const Localization path = workflow::conclude_search(search.run(), {}).localization;
  CHECK(path.groups.size() == 2);
  CHECK(path.healthy.size() == 8);
}

TEST_CASE("a node that an error names is never healthy, even if most nodes share the error") {
  workflow::Journal journal = SimulatedSearch().run();
  for (const char* node : {"n0", "n1", "n2", "n3"})
    journal.node_group.findings.push_back({.id = "process.memlock", .node = node});
  journal.node_group.findings.push_back({.id = "nodes.mtu", .places = {{.node = "n4"}}});
  const Localization found = workflow::conclude_search(journal, {}).localization;
  CHECK(found.healthy == NodeNames{"n5"});
  CHECK(found.healthy_list == "n5");
  CHECK(found.doubts.size() == 5);
}
