#include "workflow/localize/nodes/soak.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <set>

#include "support/catch.hpp"

namespace fabricgate::workflow::search {
namespace {

using Nodes = std::set<Node>;

// A soak of healthy nodes with 3% noise. A flaky node sometimes drops to `depth` times the rate, or fails if that is 0.
struct SimulatedSoak {
  explicit SimulatedSoak(std::size_t nodes, unsigned seed = 0, std::size_t leaf_size = 1000) : random(seed) {
    for (Node node = 0; node < nodes; ++node) testbed.nodes.push_back({"n" + std::to_string(node), node / leaf_size});
    classes.nodes.assign(nodes, {.health = Health::healthy});
    classes.level = Level{100, 3, 90};
  }

  void run(int rounds, const std::function<void(Reading&)>& disturb = [](Reading&) {}) {
    for (const int end = round + rounds; round < end; ++round) {
      for (const Trial& trial : plan_soak_round(testbed, classes, readings)) {
        double share = 1;
        for (const Node node : trial.nodes) {
          if (flaky.contains(node) && std::bernoulli_distribution(failure_rate)(random)) share = depth;
        }
        const double figure = share * std::normal_distribution<>(100, 3)(random);
        readings.push_back({trial, round, share == 0 ? TrialOutcome::failed : TrialOutcome::measured, figure});
        disturb(readings.back());
      }
    }
  }

  Nodes judged(Health health) const {
    Nodes nodes;
    for (const SoakResult& result : judge_soak(testbed, classes, readings)) {
      if (result.status.health == health) nodes.insert(result.node);
    }
    return nodes;
  }

  Testbed testbed;
  Classes classes;
  Nodes flaky;
  double failure_rate = 0.2;
  double depth = 0.5;
  std::mt19937 random;
  Readings readings;
  int round = 0;
};

Nodes pair_of(const Reading& reading) {
  return {reading.trial.nodes.begin(), reading.trial.nodes.end()};
}

}  // namespace

TEST_CASE("a soak runs every pair of a leaf before it repeats one") {
  const int nodes = GENERATE(2, 3, 4, 7, 16);
  SimulatedSoak soak(2 * nodes, 0, nodes);
  soak.classes.level.reset();
  soak.run(3 * (nodes % 2 == 0 ? nodes - 1 : nodes));
  std::map<Nodes, int> meetings;
  std::set<std::pair<int, Node>> busy;
  for (const Reading& reading : soak.readings) {
    ++meetings[pair_of(reading)];
    CHECK(reading.trial.nodes[0] / nodes == reading.trial.nodes[1] / nodes);
    for (const Node node : reading.trial.nodes) CHECK(busy.emplace(reading.round, node).second);
  }
  CHECK(std::ssize(meetings) == nodes * (nodes - 1));
  for (const auto& [pair, times] : meetings) CHECK(times == 3);
}

TEST_CASE("a soak pairs only healthy, present nodes of one domain") {
  SimulatedSoak soak(5, 0, 1);
  soak.classes.nodes[0].health = Health::faulty;
  soak.testbed.nodes[1].present = false;
  soak.testbed.nodes[2].domain = 1;
  soak.run(1);
  REQUIRE(soak.readings.size() == 1);
  CHECK(pair_of(soak.readings[0]) == Nodes{3, 4});
  CHECK(soak.judged(Health::undecided) == Nodes{1, 2});
  soak.testbed.nodes[4].present = false;
  CHECK(plan_soak_round(soak.testbed, soak.classes, soak.readings).empty());
}

TEST_CASE("one severe failure leaves both nodes undecided, and both get other partners at once") {
  SimulatedSoak soak(GENERATE(5, 8));
  soak.run(GENERATE(range(8, 14)));
  soak.readings.back().ending = TrialOutcome::failed;
  const Nodes pair = pair_of(soak.readings.back());
  CHECK(soak.judged(Health::undecided) == pair);
  CHECK_THAT(judge_soak(soak.testbed, soak.classes, soak.readings)[*pair.begin()].status.next_test,
             Mentions("n" + std::to_string(*pair.rbegin())));
  Nodes paired;
  soak.run(1, [&](const Reading& reading) {
    CHECK(pair_of(reading) != pair);
    paired.merge(pair_of(reading));
  });
  CHECK(std::ranges::includes(paired, pair));
}

TEST_CASE("a second severe failure with another partner names the node and clears both partners") {
  SimulatedSoak soak(8);
  soak.run(7,
           [](Reading& reading) { reading.busbw_gbs = reading.round < 2 && pair_of(reading).contains(3) ? 40 : 100; });
  for (const SoakResult& result : judge_soak(soak.testbed, soak.classes, soak.readings)) {
    const bool is_flaky = result.node == 3;
    CHECK(result.status.health == (is_flaky ? Health::faulty : Health::healthy));
    CHECK(result.trials == 7);
    CHECK(result.min_gbs == (is_flaky ? 40 : 100));
    CHECK(result.median_gbs == 100);
    CHECK(result.failures.size() == (is_flaky ? 2U : 0U));
    CHECK(result.status.failed_readings == result.failures);
  }
}

TEST_CASE("noise in a soak blames nobody and leaves nobody undecided") {
  const std::size_t nodes = GENERATE(2, 3, 8, 33);
  const double slow_below = GENERATE(90, 94);
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(nodes, slow_below, seed);
    SimulatedSoak soak(nodes, seed);
    soak.classes.level->slow_below_gbs = slow_below;
    soak.run(seed == 0 ? 1000 : 150);
    CHECK(soak.judged(Health::healthy).size() == nodes);
  }
}

TEST_CASE("flaky nodes are named, and their partners stay healthy") {
  const double depth = GENERATE(0, 0.5, 0.85);
  const std::size_t leaf_size = GENERATE(10, 30);
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(depth, leaf_size, seed);
    SimulatedSoak soak(30, seed, leaf_size);
    soak.flaky = {4, 5, 10 + seed};
    soak.depth = depth;
    soak.run(150);
    CHECK(soak.judged(Health::faulty) == soak.flaky);
    CHECK(soak.judged(Health::undecided).empty());
  }
}

TEST_CASE("a dip of the fabric or of a leaf is not blamed on the nodes") {
  SimulatedSoak soak(24, 0, 8);
  const Node first = GENERATE(0, 16);
  soak.run(40, [&](Reading& reading) {
    if (reading.round % 4 == 0 && reading.trial.nodes[0] >= first) reading.busbw_gbs = 30;
  });
  CHECK(soak.judged(Health::healthy).size() == 24);
  CHECK(dip_readings(soak.testbed, soak.classes, soak.readings).size() == 10 * (24 - first) / 2);
}

TEST_CASE("failures with one partner only, or only over an uplink, blame nobody") {
  SECTION("a bad path") {
    SimulatedSoak soak(8);
    const double figure = GENERATE(40, 87);
    soak.run(200, [&](Reading& reading) {
      if (pair_of(reading) == Nodes{2, 5}) reading.busbw_gbs = figure;
    });
    CHECK(soak.judged(Health::undecided) == Nodes{2, 5});
  }
  SECTION("a leaf of two") {
    SimulatedSoak soak(8, 0, 2);
    soak.flaky = {4};
    soak.run(60);
    CHECK(soak.judged(Health::undecided) == Nodes{4, 5});
  }
  SECTION("a node alone under its leaf") {
    SimulatedSoak soak(8, 0, 7);
    soak.flaky = {7};
    soak.run(60);
    CHECK(soak.judged(Health::undecided) == Nodes{7});
  }
}

}  // namespace fabricgate::workflow::search
