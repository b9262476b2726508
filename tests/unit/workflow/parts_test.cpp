#include "workflow/localize/nodes/parts.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <set>

#include "support/catch.hpp"

namespace fabricgate::workflow::search {
namespace {

using Rails = std::vector<std::size_t>;

// Simulated nodes. `nics` and `insides` slow a NIC or a whole node to a fraction of the full rate; 0 makes trials fail.
struct Workbench {
  Workbench(std::size_t nodes, std::size_t rails, const std::vector<Node>& faulty) {
    testbed.nodes.resize(nodes);
    testbed.rails = rails;
    classes.nodes.assign(nodes, {.health = Health::healthy});
    for (const Node node : faulty) classes.nodes[node].health = Health::faulty;
    classes.level = Level{100, 3, 88};
  }

  Reading read(const Trial& trial) {
    double share = 1;
    for (const Node node : trial.nodes) {
      if (insides.contains(node)) share = std::min(share, insides.at(node));
      if (trial.rail && nics.contains({node, *trial.rail})) share = std::min(share, nics.at({node, *trial.rail}));
    }
    if (share == 0) return {trial, rounds, TrialOutcome::failed};
    return {trial, rounds, TrialOutcome::measured, 25 * share * (1 + noise * std::normal_distribution<>()(random))};
  }

  void require_valid_plan(const Round& round) const {
    std::set<Node> busy;
    for (const Trial& trial : round) {
      for (const Node node : trial.nodes) {
        REQUIRE(busy.insert(node).second);
        REQUIRE(testbed.nodes[node].present);
        REQUIRE(testbed.nodes[node].domain == testbed.nodes[trial.nodes[0]].domain);
      }
    }
  }

  std::vector<PartDiagnosis> run(const std::function<void(Reading&)>& disturb = [](Reading&) {}) {
    for (Round round; !(round = plan_part_round(testbed, classes, margin, readings)).empty(); ++rounds) {
      REQUIRE(rounds < 100);
      require_valid_plan(round);
      for (const Trial& trial : round) disturb(readings.emplace_back(read(trial)));
    }
    return diagnose_parts(testbed, classes, margin, readings);
  }

  Testbed testbed;
  Classes classes;
  AloneMargin margin = 0.15;
  std::map<std::pair<Node, std::size_t>, double> nics;
  std::map<Node, double> insides;
  double noise = 0;
  std::mt19937 random;
  Readings readings;
  int rounds = 0;
};

}  // namespace

TEST_CASE("faulty nodes are diagnosed in the same rounds, alongside a control pair") {
  Workbench bench(16, 4, {1, 5, 9});
  bench.nics = {{{1, 2}, 0.5}, {{5, 0}, 0.7}, {{5, 3}, 0}};
  bench.insides = {{9, 1}};
  const auto found = bench.run();
  REQUIRE(found.size() == 3);
  CHECK(found[0].part == NodePart::nic);
  CHECK(found[0].slow_rails == Rails{2});
  CHECK(found[0].rails[2].own_gbs == 12.5);
  CHECK(found[0].rails[2].healthy_gbs == 25);
  CHECK(found[1].slow_rails == Rails{3, 0});
  CHECK_FALSE(found[1].rails[3].own_gbs);
  CHECK(found[2].part == NodePart::unknown);
  CHECK(bench.rounds == 4 + 2 + 1);
  for (int round = 0; round < 4; ++round) CHECK(std::ranges::count(bench.readings, round, &Reading::round) == 4);
}

TEST_CASE("a run alone tells a fault inside a node from one in its network") {
  Workbench bench(8, 2, {0, 1, 2});
  bench.insides = {{0, 0.5}, {2, 0.8}};
  bench.nics = {{{1, 0}, 0.5}, {{1, 1}, 0.5}, {{2, 1}, 0.3}};
  const auto found = bench.run([](Reading& reading) {
    if (reading.trial.nodes[0] == 2 && reading.trial.rail == 0U) reading.busbw_gbs = 25;
  });
  CHECK(found[0].part == NodePart::inside);
  CHECK(found[0].slow_rails.empty());
  CHECK(found[1].part == NodePart::network);
  CHECK_FALSE(found[2].alone.slow.has_value());
  CHECK(found[2].part == NodePart::nic);
}

TEST_CASE("a dead NIC that also fails the run alone does not show a fault inside the node") {
  Workbench bench(6, 2, {3});
  bench.nics = {{{3, 0}, 0}};
  const auto found = bench.run([](Reading& reading) {
    if (reading.trial.nodes == std::vector<Node>{3}) reading.ending = TrialOutcome::failed;
  });
  CHECK(found.at(0).part == NodePart::nic);
  CHECK_FALSE(found.at(0).alone.slow.has_value());
}

TEST_CASE("the only rail is judged from the pairs already run") {
  Workbench bench(6, 1, {3});
  bench.readings = {{{TrialPurpose::node, {3, 0}}, 0, TrialOutcome::measured, 40},
                    {{TrialPurpose::node, {3, 1}}, 0, TrialOutcome::failed}};
  bench.classes.nodes[3].failed_readings = {0, 1};
  SECTION("healthy alone") {
    const PartDiagnosis found = bench.run().at(0);
    CHECK(found.part == NodePart::nic);
    CHECK(found.rails.at(0).own_gbs == 40);
    CHECK(found.rails.at(0).healthy_gbs == 100);
    CHECK(bench.rounds == 1);
  }
  SECTION("slow alone, which is confirmed") {
    bench.insides = {{3, 0.5}};
    CHECK(bench.run().at(0).part == NodePart::inside);
    CHECK(bench.rounds == 2);
  }
  SECTION("unable to run alone") {
    bench.margin.reset();
    const PartDiagnosis found = bench.run().at(0);
    CHECK(found.part == NodePart::unknown);
    CHECK(found.slow_rails == Rails{0});
    CHECK(bench.rounds == 0);
  }
}

TEST_CASE("a weak NIC of a partner or a control, or a weak rail, neither blames nor hides a NIC") {
  Workbench bench(8, 3, {0});
  bench.nics = {{{0, 1}, 0.5}, {{GENERATE(1, 2, 3), GENERATE(0, 1)}, 0.5}};
  for (Node node = 0; node < 8; ++node) bench.nics[{node, 2}] = 0.4;
  CHECK(bench.run().at(0).slow_rails == Rails{1});
}

TEST_CASE("partners come from the node's own domain and leaf") {
  Workbench bench(16, 2, {3, 6, 15});
  for (Node node = 0; node < 16; ++node) bench.testbed.nodes[node] = {.leaf = node / 4, .domain = node / 8};
  bench.nics = {{{3, 0}, 0.5}, {{6, 0}, 0.5}, {{15, 0}, 0.5}};
  for (const PartDiagnosis& found : bench.run()) CHECK(found.slow_rails == Rails{0});
  for (const Reading& reading : bench.readings)
    CHECK(reading.trial.nodes.front() / 4 == reading.trial.nodes.back() / 4);
}

TEST_CASE("two healthy nodes suffice to find a NIC, and fewer find nothing") {
  Workbench bench(3, 2, {0});
  bench.nics = {{{0, 1}, 0.5}};
  const std::size_t lost = GENERATE(0, 1, 2);
  for (Node node = 1; node <= lost; ++node) bench.testbed.nodes[node].present = false;
  CHECK(bench.run().at(0).part == (lost == 0 ? NodePart::nic : NodePart::unknown));
}

TEST_CASE("noise does not get a healthy NIC blamed") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Workbench bench(12, 8, {4});
    bench.random.seed(seed);
    bench.noise = 0.03;
    bench.nics = {{{4, seed % 8}, 0.7}};
    CHECK(bench.run().at(0).slow_rails == Rails{seed % 8});
  }
}

TEST_CASE("the search for parts ends on any readings, and inconclusive readings blame nothing") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Workbench bench(3 + seed % 7, 1 + seed % 4, {0, 2});
    bench.random.seed(seed);
    const bool is_blind = seed % 5 == 0;
    const auto found = bench.run([&](Reading& reading) {
      reading.ending = is_blind ? TrialOutcome::unsure : static_cast<TrialOutcome>(bench.random() % 3);
      if (bench.random() % 20 == 0) bench.testbed.nodes[reading.trial.nodes.back()].present = false;
    });
    REQUIRE(found.size() == 2);
    if (is_blind) CHECK(found[0].part == NodePart::unknown);
  }
}

}  // namespace fabricgate::workflow::search
