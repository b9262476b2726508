#include "workflow/localize/switches/search.hpp"

#include <functional>
#include <random>
#include <set>

#include "support/catch.hpp"

using namespace fabricgate;
using namespace fabricgate::workflow::search;

namespace {

using Names = std::vector<std::string>;
constexpr double full_gbs = 100;

// A simulated network of pods, each with one spine and several leaves, whose nodes are already classified. A "share" is
// a fraction of the full rate, and a share of 0 makes a trial fail. Pairs on one uplink split its bandwidth.
struct Network {
  Testbed testbed;
  Layout layout;
  Classes classes;
  Readings readings;
  std::size_t leaves_per_pod;
  std::map<std::string, double> uplink_share;
  std::function<double(Node, std::size_t)> nic_share = [](Node, std::size_t) { return 1.0; };
  double ring_share = 0.9;
  bool unsure = false;
  int rounds = 0;

  Network(std::size_t pods, std::size_t leaves, std::size_t nodes, std::size_t rails = 1) : leaves_per_pod(leaves) {
    for (std::size_t leaf = 0; leaf < pods * leaves; ++leaf) {
      layout.switches.push_back({.name = "leaf" + std::to_string(leaf)});
      for (std::size_t node = 0; node < nodes; ++node) {
        testbed.nodes.push_back({"n" + std::to_string(testbed.nodes.size()), leaf});
        layout.switches.back().nodes.push_back(testbed.nodes.back().name);
      }
    }
    for (std::size_t pod = 0; pod < pods; ++pod) {
      layout.switches.push_back({.name = "spine" + std::to_string(pod)});
      for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
        layout.switches.back().switches.push_back(layout.switches[pod * leaves + leaf].name);
      }
    }
    testbed.rails = rails;
    classes.nodes.resize(testbed.nodes.size());
    for (NodeStatus& status : classes.nodes) status.health = Health::healthy;
    classes.level = Level{full_gbs, 3, 88};
  }

  void fail_leaf(std::size_t leaf) {
    classes.failing_leaves.push_back(leaf);
    std::vector<Node> nodes;
    for (Node node = 0; node < testbed.nodes.size(); ++node) {
      if (testbed.nodes[node].leaf == leaf) nodes.push_back(node);
    }
    for (const Node node : nodes) classes.nodes[node].health = Health::undecided;
    readings.push_back({{TrialPurpose::node, {nodes[0], nodes[1]}, {}}, 0, TrialOutcome::measured, 40});
  }

  Names uplinks_of(const Trial& trial) const {
    std::set<std::size_t> leaves;
    std::set<std::size_t> pods;
    for (const Node node : trial.nodes) leaves.insert(testbed.nodes[node].leaf);
    for (const std::size_t leaf : leaves) pods.insert(leaf / leaves_per_pod);
    Names names;
    if (leaves.size() == 1) return names;
    for (const std::size_t leaf : leaves) names.push_back("leaf" + std::to_string(leaf));
    if (pods.size() == 1) return names;
    for (const std::size_t pod : pods) names.push_back("spine" + std::to_string(pod));
    return names;
  }

  double gbs_of(const Trial& trial, const std::map<std::string, int>& load) const {
    if (trial.rail)
      return 10 * std::min(nic_share(trial.nodes[0], *trial.rail), nic_share(trial.nodes[1], *trial.rail));
    double share = trial.purpose == TrialPurpose::together ? ring_share : 1;
    for (const std::string& name : uplinks_of(trial)) {
      share = std::min(share, (uplink_share.contains(name) ? uplink_share.at(name) : 1) / load.at(name));
    }
    return full_gbs * share;
  }

  bool keeps_the_rules(const Round& round) const {
    std::set<Node> seen;
    return std::ranges::all_of(round, [&](const Trial& trial) {
      return std::ranges::all_of(trial.nodes, [&](Node node) {
        const NodeInfo& info = testbed.nodes[node];
        return seen.insert(node).second && info.present && classes.nodes[node].health != Health::faulty &&
               info.domain == testbed.nodes[trial.nodes[0]].domain;
      });
    });
  }

  std::vector<SwitchFault> search(unsigned seed = 1) {
    std::mt19937 random(seed);
    std::normal_distribution<double> noise(1, 0.03);
    for (Round round; !(round = plan_switch_round(testbed, layout, classes, readings)).empty();) {
      REQUIRE(++rounds < 30);
      REQUIRE(keeps_the_rules(round));
      std::map<std::string, int> load;
      for (const Trial& trial : round) {
        for (const std::string& name : uplinks_of(trial)) ++load[name];
      }
      for (const Trial& trial : round) {
        const double gbs = gbs_of(trial, load) * noise(random);
        const TrialOutcome ending = gbs > 0 ? TrialOutcome::measured : TrialOutcome::failed;
        readings.push_back({trial, rounds, unsure ? TrialOutcome::unsure : ending, gbs});
      }
    }
    return judge_switches(testbed, layout, classes, readings);
  }

  // Runs the search and returns a line such as "uplink leaf1" for each fault. An uncertain fault ends in "?".
  Names found(unsigned seed = 1) {
    Names lines;
    for (const SwitchFault& fault : search(seed)) {
      std::string line(spellings(fault.place)[static_cast<std::size_t>(fault.place)]);
      if (fault.rail) line += " " + std::to_string(*fault.rail);
      for (const std::string& name : fault.switches) line += " " + name;
      lines.push_back(line + (fault.certain ? "" : "?"));
      CHECK(!(fault.message.empty() || fault.remedy.empty() || fault.example_nodes.empty()));
    }
    return lines;
  }
};

}  // namespace

TEST_CASE("a healthy fabric with noise has no fault") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    Network network(1 + seed % 3, 2 + seed % 5, 4, 1 + seed % 4);
    INFO(seed);
    CHECK(network.found(seed).empty());
    CHECK(network.rounds <= 6);
    CHECK(network.readings.back().trial.nodes.size() == network.testbed.nodes.size());
  }
}

TEST_CASE("a leaf's uplink is blamed, and nothing else") {
  const auto pods = GENERATE(1U, 2U, 3U);
  const auto leaves = GENERATE(2U, 3U, 4U, 7U);
  const auto share = GENERATE(0.0, 0.3, 0.7);
  for (unsigned leaf = 0; leaf < pods * leaves && pods * leaves > 2; ++leaf) {
    CAPTURE(pods, leaves, share, leaf);
    Network network(pods, leaves, 3);
    const std::string name = "leaf" + std::to_string(leaf);
    network.uplink_share[name] = share;
    CHECK(network.found(leaf) == Names{"uplink " + name});
    CHECK(network.rounds <= 8);
  }
}

TEST_CASE("two slow uplinks are both blamed") {
  Network network(2, 4, 2);
  network.uplink_share = {{"leaf1", 0.5}, {"leaf2", 0.2}};
  CHECK(network.found() == Names{"uplink leaf1", "uplink leaf2"});
}

TEST_CASE("a spine's uplink is blamed, and none of its leaves") {
  const auto pods = GENERATE(2U, 3U, 4U);
  Network network(pods, GENERATE(2U, 3U, 8U), 2);
  network.uplink_share["spine1"] = 0.4;
  CAPTURE(pods, network.leaves_per_pod);
  CHECK(network.found() == Names{pods == 2 ? "uplink spine0 spine1" : "uplink spine1"});
}

TEST_CASE("with two leaves the link is blamed, once other nodes have confirmed it") {
  Network network(1, 2, 2);
  network.uplink_share["leaf0"] = 0.25;
  const auto faults = network.search();
  REQUIRE(faults.size() == 1);
  CHECK(faults[0].certain);
  CHECK(faults[0].switches == Names{"leaf0", "leaf1"});
  CHECK(*faults[0].busbw_gbs == Approx(25).epsilon(0.1));
  CHECK(network.readings[0].trial.nodes == std::vector<Node>{0, 2});
  CHECK(network.readings[1].trial.nodes == std::vector<Node>{1, 3});
}

TEST_CASE("equally slow crossings are blamed on the tier above") {
  const auto pods = GENERATE(1U, 2U, 3U);
  const auto leaves = GENERATE(3U, 6U);
  CAPTURE(pods, leaves);
  Network network(pods, leaves, 2);
  for (unsigned leaf = 0; leaf < pods * leaves; ++leaf) network.uplink_share["leaf" + std::to_string(leaf)] = 0.5;
  CHECK(network.found() == Names{pods == 1 ? "uplink spine0" : "fabric"});
}

TEST_CASE("a spine that slows all its leaves is blamed for them") {
  Network network(3, 4, 2);
  for (const char* leaf : {"leaf4", "leaf5", "leaf6", "leaf7"}) network.uplink_share[leaf] = 0.5;
  CHECK(network.found() == Names{"uplink spine1"});
}

TEST_CASE("crossings that are all slow, at different rates, decide nothing") {
  Network network(1, 3, 2);
  network.uplink_share = {{"leaf0", 0.2}, {"leaf1", 0.6}};
  const auto faults = network.search();
  REQUIRE(faults.size() == 1);
  CHECK(!faults[0].certain);
  CHECK(faults[0].switches[0] == "leaf0");
  CHECK(*faults[0].busbw_gbs == Approx(20).epsilon(0.1));
}

TEST_CASE("a failing leaf is blamed whole, or by its one slow rail") {
  Network network(1, 3, 4, 4);
  network.layout.switches[1].rails = {"a", "b", "c", "d"};
  network.fail_leaf(1);
  SECTION("every rail") {
    network.nic_share = [](Node node, std::size_t) { return node / 4 == 1 ? 0.4 : 1; };
    CHECK(network.found() == Names{"leaf leaf1"});
  }
  SECTION("one rail") {
    const auto share = GENERATE(0.0, 0.4);
    network.nic_share = [&](Node node, std::size_t rail) { return node / 4 == 1 && rail == 2 ? share : 1; };
    CHECK(network.found() == Names{"rail 2 c"});
  }
}

TEST_CASE("a rail that is slow everywhere is found with no topology") {
  const auto nodes = GENERATE(2U, 3U, 4U, 16U);
  Network network(1, 1, nodes, GENERATE(2U, 8U));
  network.layout = {};
  network.classes.all_slow = GENERATE(false, true);
  if (network.classes.all_slow) network.classes.nodes.assign(nodes, {});
  network.nic_share = [](Node, std::size_t rail) { return rail == 1 ? 0.5 : 1; };
  CHECK(network.found() == Names{nodes == 2 ? "rail 1?" : "rail 1"});
}

TEST_CASE("one node's slow NIC does not get the rail blamed") {
  const auto nodes = GENERATE(3U, 4U, 9U);
  for (Node slow = 0; slow < nodes; ++slow) {
    Network network(1, 1, nodes, 2);
    network.nic_share = [&](Node node, std::size_t rail) { return node == slow && rail == 1 ? 0.3 : 1; };
    CHECK(network.found().empty());
  }
}

TEST_CASE("the ring of all nodes is a fault when it fails, is far below a pair, or is below the floor") {
  Network network(1, 3, 2);
  network.ring_share = GENERATE(0.0, 0.3, 0.7);
  if (network.ring_share > 0.5) network.testbed.floor_gbs = 80;
  CHECK(network.found() == Names{"fabric"});
}

TEST_CASE("with no topology, a slow ring asks for one") {
  Network network(1, 1, GENERATE(3U, 8U));
  network.layout = {};
  SECTION("healthy") {
    CHECK(network.found().empty());
    CHECK(network.rounds == 1);
  }
  SECTION("slow") {
    network.ring_share = GENERATE(0.0, 0.3);
    REQUIRE(network.found() == Names{"fabric"});
    CHECK(network.search()[0].remedy.find("--topology") != std::string::npos);
  }
}

TEST_CASE("a slow uplink does not explain a ring that is far slower") {
  Network network(1, 3, 2);
  network.uplink_share["leaf2"] = 0.7;
  network.ring_share = 0.1;
  CHECK(network.found() == Names{"uplink leaf2", "fabric"});
}

TEST_CASE("inconclusive trials end the search, and neither blame nor pass") {
  Network network(2, 3, 4, 2);
  network.unsure = true;
  CHECK(network.found() == Names{"rail?", "uplink?", "fabric?"});
}

TEST_CASE("lost and faulty nodes stay out, and domains stay apart") {
  Network network(1, 4, 6, 2);
  for (Node node = 0; node < 24; ++node) network.testbed.nodes[node].domain = node % 2;
  network.testbed.nodes[0].present = false;
  network.classes.nodes[7].health = Health::faulty;
  CHECK(network.found().empty());
}

TEST_CASE("one uplink is found among 16,384 nodes") {
  Network network(32, 32, 16, 8);
  network.uplink_share["leaf700"] = 0.5;
  CHECK(network.found() == Names{"uplink leaf700"});
  CHECK(network.rounds <= 8);
}

TEST_CASE("among several slow uplinks, no healthy leaf is blamed and the fabric never passes") {
  for (unsigned seed = 0; seed < 600; ++seed) {
    std::mt19937 random(seed);
    Network network(3 + seed % 2, 3 + seed % 5, 2);
    for (unsigned fault = 0; fault < 2 + seed % 3; ++fault) {
      const Switch& slow = network.layout.switches[random() % network.layout.switches.size()];
      network.uplink_share[slow.name] = 0.2 * static_cast<double>(random() % 4);
    }
    const auto faults = network.search(seed);
    INFO(seed);
    CHECK(!faults.empty());
    for (const SwitchFault& fault : faults) {
      if (!fault.certain || fault.switches.empty() || !fault.switches[0].starts_with("leaf")) continue;
      INFO(fault.message);
      CHECK(network.uplink_share.contains(fault.switches[0]));
    }
  }
}

TEST_CASE("a slow leaf in one pod and a slow uplink of another do not blame the whole tier") {
  Network network(3, GENERATE(3U, 5U, 6U), 2);
  network.uplink_share = {{"leaf0", 0}, {"spine2", 0.6}};
  CHECK(network.found() == Names{"uplink leaf0", "uplink spine2"});
}
