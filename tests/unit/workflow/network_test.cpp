#include "workflow/localize/network.hpp"

#include "fabricgate/text.hpp"
#include "simulated_search.hpp"
#include "support/catch.hpp"
#include "support/simulated_fleet.hpp"
#include "workflow/localize/retest.hpp"

namespace fabricgate::workflow::search {
namespace {

using Groups = std::vector<std::vector<Node>>;
using PairRates = std::function<double(Node, Node)>;  // a rate of 0 makes the pair fail

// One reading for every pair, as in a fleet's saved logs.
Readings every_pair(std::size_t nodes, const PairRates& rate_of) {
  Readings readings;
  for (Node first = 0; first < nodes; ++first) {
    for (Node second = first + 1; second < nodes; ++second) {
      const double gbs = rate_of(first, second);
      readings.push_back({{.nodes = {first, second}},
                          static_cast<int>((first + second) % nodes),
                          gbs > 0 ? TrialOutcome::measured : TrialOutcome::failed,
                          gbs});
    }
  }
  return readings;
}

std::vector<Node> not_healthy(const Classes& classes) {
  std::vector<Node> nodes;
  for (Node node = 0; node < classes.nodes.size(); ++node) {
    if (classes.nodes[node].health != Health::healthy) nodes.push_back(node);
  }
  return nodes;
}

// The nodes whose numbers are multiples of 3 are one group, and the rest are another.
bool crosses_thirds(const std::vector<Node>& nodes) {
  const auto inside = std::ranges::count_if(nodes, [](Node node) { return node % 3 == 0; });
  return inside != 0 && inside != std::ssize(nodes);
}

SimulatedSearch in_two_groups() {
  return {.nodes = 12, .speed = [](const Trial& trial) { return crosses_thirds(trial.nodes) ? 2.0 : 10.0; }};
}

std::ptrdiff_t errors_with_id(const Conclusion& found, const std::string& id) {
  return std::ranges::count_if(found.result.findings,
                               [&](const Finding& finding) { return finding.id == id && is_error(finding); });
}

}  // namespace

TEST_CASE("one run of every pair tells bad paths from a bad node") {
  const std::set<NodePair> bad{{0, 3}, {3, 5}, {3, 8}, {4, 11}};
  const Readings readings = every_pair(14, [&](Node first, Node second) {
    if (bad.contains({first, second})) return first == 4 ? 0.0 : 1.0;
    return second == 13 && first > 1 ? 5.0 : 10.0;
  });
  const Testbed testbed = testbed_of(14);
  const Classes classes = classify_nodes(testbed, readings);
  CHECK(not_healthy(classes) == std::vector<Node>{13});
  CHECK(classes.nodes[13].health == Health::faulty);
  CHECK(failing_pairs(classes, readings) == bad);

  Localization found;
  Judgement judgement;
  list_network_faults({.testbed = testbed, .readings = readings, .classes = classes}, found, judgement);
  REQUIRE(found.paths.size() == 4);
  CHECK(found.paths.front().busbw_gbs == 1.0);
  CHECK(!found.paths.back().busbw_gbs);
  CHECK(found.groups.empty());
  CHECK(std::pair(found.pairs_tried, found.pairs_possible) == std::pair(91UL, 91UL));
  CHECK(std::ranges::count_if(judgement.findings, is_error) == 4);
}

TEST_CASE("one run of every pair shows the groups, despite a fluke, a bad path and a slow node") {
  const std::size_t nodes = GENERATE(18, 512);
  const Readings readings = every_pair(nodes, [](Node first, Node second) {
    if (first == 0 && second == 1) return 10.0;
    if (crosses_thirds({first, second}) || (first == 2 && second == 4)) return 2.0;
    return first == 5 || second == 5 ? 5.0 : 10.0;
  });
  const Testbed testbed = testbed_of(nodes);
  const Classes classes = classify_nodes(testbed, readings);
  Groups expected(2);
  for (Node node = 0; node < nodes; ++node) {
    if (node != 5) expected[node % 3 == 0 ? 0 : 1].push_back(node);
  }
  CHECK(classes.groups == expected);
  CHECK(classes.nodes[5].health == Health::faulty);

  Localization found;
  Judgement judgement;
  list_network_faults({.testbed = testbed, .readings = readings, .classes = classes}, found, judgement);
  CHECK(found.paths.size() == 1);
  CHECK(found.between_groups_gbs == 2.0);
}

TEST_CASE("two nodes that passed only with each other are not blamed, and need another pass") {
  const auto rate_of = [](Node first, Node second) { return (first < 2) == (second < 2) ? 10.0 : 2.0; };
  const Classes classes = classify_nodes(testbed_of(10), every_pair(10, rate_of));
  CHECK(not_healthy(classes) == std::vector<Node>{0, 1});
  CHECK_THAT(classes.nodes[0].reason, Mentions("passed only once"));

  // Had they both broken after that pass, the search would find out.
  const Searched searched = search_with(testbed_of(12), [](Node first, Node, int round) {
    return std::pair(TrialOutcome::measured, first < 2 && round > 1 ? 2.0 : 10.0);
  });
  CHECK(searched.classes.groups.empty());
  CHECK(searched.classes.nodes[0].health == Health::faulty);
  CHECK(searched.classes.nodes[1].health == Health::faulty);
}

TEST_CASE("a node with bad paths to its first three partners is not blamed") {
  for (Node node = 0; node < 12; ++node) {
    std::set<NodePair> bad;
    const Searched searched = search_with(testbed_of(12), [&](Node first, Node second, int) {
      if ((first == node || second == node) && bad.size() < 3) bad.emplace(first, second);
      return std::pair(TrialOutcome::measured, bad.contains({first, second}) ? 1.0 : 10.0);
    });
    CAPTURE(node);
    CHECK(not_healthy(searched.classes).empty());
    CHECK(searched.classes.groups.empty());
    CHECK(failing_pairs(searched.classes, searched.readings) == bad);
  }
}

TEST_CASE("groups fail the search, and get no node, rail or path blamed, even in a soak") {
  SimulatedSearch search = in_two_groups();
  search.soak_rounds = 20;
  const Conclusion found = conclude_search(search.run(), {});
  CHECK(found.result.verdict == Verdict::fail);
  CHECK(errors_with_id(found, "localize.groups") == 1);
  REQUIRE(found.localization.groups.size() == 2);
  CHECK(found.localization.groups[0] == std::vector<std::string>{"n0", "n3", "n6", "n9"});
  CHECK(found.localization.healthy.size() == 12);
  CHECK(found.localization.paths.empty());
  CHECK(found.localization.switches.empty());
  CHECK(found.localization.pairs_tried < found.localization.pairs_possible);
}

TEST_CASE("a slow NIC is found in either group") {
  const Node node = GENERATE(0, 1);
  SimulatedSearch search = in_two_groups();
  search.speed = [node, network = search.speed](const Trial& trial) {
    const bool uses_nic = has(trial.nodes, node) && trial.nodes.size() > 1 && trial.rail.value_or(1) == 1;
    return std::min(network(trial), uses_nic ? 5.0 : 10.0);
  };
  const Localization found = conclude_search(search.run(), {}).localization;
  REQUIRE(found.faulty.size() == 1);
  CHECK(found.faulty[0].nic == "eth1");
  CHECK(found.groups.size() == 2);
}

TEST_CASE("a soak blames no node for its bad paths") {
  const std::set<NodePair> bad{{0, 1}, {4, 12}, {4, 15}, {4, 18}};
  SimulatedSearch search{.nodes = 40, .soak_rounds = GENERATE(39, 120)};
  search.speed = [&](const Trial& trial) {
    return trial.nodes.size() == 2 && bad.contains(ends_of(trial)) ? 1.0 : 10.0;
  };
  const Conclusion found = conclude_search(search.run(), {});
  CHECK(found.localization.faulty.empty());
  CHECK(errors_with_id(found, "localize.path") >= 1);
  CHECK(has(found.localization.healthy, "n0"));
}

TEST_CASE("groups stand until pairs between them pass in as hard a test") {
  const auto retest = [](const Localization& earlier, const SimulatedSearch& search, std::uint64_t bytes) {
    Journal journal = search.run();
    journal.node_group.settings.max_bytes = bytes;
    for (const FailingPath& path : paths_to_retest(earlier)) {
      const std::vector<Node> pair{std::stoul(path.nodes[0].substr(1)), std::stoul(path.nodes[1].substr(1))};
      if (pair[1] < search.nodes) search.measure({{.nodes = pair}}, journal);
    }
    return conclude_search(journal, {.earlier = earlier});
  };
  const Localization first = conclude_search(in_two_groups().run(), {}).localization;
  CHECK(nodes_to_retest(first, {}).size() == 12);

  Conclusion state = retest(first, in_two_groups(), 1024);
  CHECK(state.localization.groups == first.groups);
  CHECK(state.localization.paths.empty());
  CHECK(errors_with_id(state, "localize.not-cleared") == 0);

  const SimulatedSearch repaired{.nodes = 12};
  for (int weak = 0; weak < 2; ++weak) {
    state = retest(state.localization, repaired, 512);
    CHECK(state.localization.groups == first.groups);
    CHECK(errors_with_id(state, "localize.not-cleared") == 1);
  }
  state = retest(state.localization, repaired, 1024);
  CHECK(state.result.verdict == Verdict::pass);
  CHECK(state.localization.groups.empty());
}

}  // namespace fabricgate::workflow::search
