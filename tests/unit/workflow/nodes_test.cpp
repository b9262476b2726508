#include <algorithm>
#include <random>
#include <set>

#include "support/catch.hpp"
#include "support/simulated_fleet.hpp"

using namespace fabricgate;
using namespace fabricgate::workflow::search;

namespace {

using Rates = std::vector<double>;  // one for each node; a rate of 0 makes its trials fail

// H for healthy, F for faulty and ? for undecided.
std::string letters(const Searched& searched) {
  std::string text;
  for (const auto& node : searched.classes.nodes) text += "HF?"[static_cast<int>(node.health)];
  return text;
}

std::string truth(const Rates& rates) {
  std::string text;
  for (const double rate : rates) text += rate < 400 ? 'F' : 'H';
  return text;
}

struct Fabric {
  double noise = 0.005;
  unsigned seed = 1;
  Node cut = 0;  // a slow link, of rate 100, lies between this node and the one before
};

Searched search(const Testbed& testbed, const Rates& rates, const Fabric& fabric = {}) {
  std::mt19937 random(fabric.seed);
  std::normal_distribution<> noise(1, fabric.noise);
  return search_with(testbed, [&](Node first, Node second, int) {
    const double link = (first < fabric.cut) == (second < fabric.cut) ? 1000 : 100;
    const double rate = std::min({rates[first], rates[second], link});
    return std::pair(rate > 0 ? TrialOutcome::measured : TrialOutcome::failed, rate * noise(random));
  });
}

Searched search(const Rates& rates, std::optional<double> floor = std::nullopt) {
  return search(testbed_of(rates.size(), floor), rates);
}

Rates fleet(std::size_t nodes, Rates first = {}) {
  first.resize(nodes, 400);
  return first;
}

Testbed with_leaves(std::size_t nodes, const std::vector<Node>& starts) {
  Testbed testbed = testbed_of(nodes);
  for (Node node = 0; node < nodes; ++node) {
    testbed.nodes[node].leaf = static_cast<std::size_t>(std::ranges::upper_bound(starts, node) - starts.begin());
  }
  return testbed;
}

void check_every_placement(Rates rates) {
  std::ranges::sort(rates);
  do {
    CAPTURE(rates);
    const auto searched = search(rates);
    REQUIRE(letters(searched) == truth(rates));
    REQUIRE(searched.rounds <= 4);
  } while (std::ranges::next_permutation(rates).found);
}

bool doubts(const Searched& searched, Node node, const std::string& words) {
  const auto& status = searched.classes.nodes[node];
  return status.reason.find(words) != std::string::npos && !status.next_test.empty();
}

}  // namespace

TEST_CASE("a healthy fleet takes two rounds, odd or even") {
  for (const std::size_t nodes : {2U, 4U, 7U, 8U, 9U, 33U}) {
    const auto searched = search(fleet(nodes));
    CHECK(letters(searched) == std::string(nodes, 'H'));
    CHECK(searched.rounds == 2);
  }
  CHECK(letters(search(fleet(3))) == "HHH");
  CHECK(letters(search(fleet(5))) == "HHHHH");
}

TEST_CASE("slow nodes are named in four rounds wherever they are in name order") {
  check_every_placement(fleet(9, {80, 150, 220, 300}));
  check_every_placement(fleet(9, {80, 200, 300}));
  CHECK(letters(search({240, 400, 400, 260, 400, 280, 400, 300, 400})) == "FHHFHFHFH");
  check_every_placement(fleet(9, {0, 0, 300}));
  for (std::size_t nodes = 3; nodes <= 8; ++nodes) check_every_placement(fleet(nodes, {300}));
  for (std::size_t nodes = 5; nodes <= 8; ++nodes) {
    check_every_placement(fleet(nodes, {100, 300}));
    check_every_placement(fleet(nodes, {200, 200}));
  }
}

TEST_CASE("blame rests on failures with two different healthy partners") {
  const auto searched = search(fleet(12, {400, 400, 90, 250}));
  for (const Node node : {2U, 3U}) {
    std::set<Node> partners;
    for (const auto reading : searched.classes.nodes[node].failed_readings) {
      const auto& pair = searched.readings[reading].trial.nodes;
      partners.insert(pair[0] + pair[1] - node);
    }
    CHECK(partners.size() >= 2);
    for (const Node partner : partners) CHECK(letters(searched)[partner] == 'H');
  }
}

TEST_CASE("too few nodes are left undecided") {
  CHECK(doubts(search(fleet(1)), 0, "no other node"));
  const auto crashed = search({0, 400});
  CHECK(letters(crashed) == "??");
  CHECK(doubts(crashed, 1, "cannot tell which"));
  CHECK(doubts(search({100, 400}, 300), 0, "cannot tell which"));
  CHECK(letters(search({0, 0, 400})) == "???");
}

TEST_CASE("a fast minority blames nobody, and a slow majority does not pass") {
  CHECK(letters(search(fleet(9, {600, 600}))) == std::string(9, 'H'));
  CHECK(letters(search(fleet(64, {600, 600, 600, 600}))) == std::string(64, 'H'));
  CHECK(letters(search({400, 400, 400, 200, 200, 200, 200, 200})) == "HHH?????");
}

TEST_CASE("a floor decides what the fleet cannot") {
  Rates two_good(12, 200);
  two_good[4] = two_good[5] = 400;
  CHECK(letters(search(two_good, 300)) == truth(two_good));
  CHECK(letters(search(fleet(8, {370}), 385)) == "FHHHHHHH");
  CHECK(letters(search(fleet(8, {370}))) == "HHHHHHHH");

  const auto below = search(fleet(8), 500);
  CHECK(below.classes.all_slow);
  CHECK(letters(below) == "????????");
  CHECK(below.rounds == 2);
}

TEST_CASE("noise blames nobody, even near a floor") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    CHECK(letters(search(testbed_of(32), fleet(32), {0.12, seed})).find('F') == std::string::npos);
    CHECK(letters(search(testbed_of(16, 400), fleet(16), {0.03, seed})).find('F') == std::string::npos);
  }
}

TEST_CASE("a node that fails intermittently is undecided") {
  int runs = 0;
  const auto searched = search_with(testbed_of(12), [&](Node first, Node second, int) {
    return std::pair(TrialOutcome::measured, (first == 5 || second == 5) && ++runs % 2 == 0 ? 100.0 : 400.0);
  });
  CHECK(letters(searched) == "HHHHH?HHHHHH");
  CHECK(doubts(searched, 5, "passed some runs and failed others"));
}

TEST_CASE("inconclusive runs count neither for nor against a node") {
  const auto unsure_with = [](Node below) {
    return search_with(testbed_of(8), [=](Node first, Node, int) {
      return std::pair(first < below ? TrialOutcome::unsure : TrialOutcome::measured, 400.0);
    });
  };
  CHECK(letters(unsure_with(1)) == "?HHHHHHH");
  CHECK(letters(unsure_with(8)) == "????????");
  CHECK(unsure_with(8).rounds <= 4);
}

TEST_CASE("absent nodes and other domains are not paired") {
  Testbed testbed = testbed_of(10);
  testbed.nodes[2].present = false;
  for (Node node = 5; node < 10; ++node) testbed.nodes[node].domain = 1;
  const auto searched = search(testbed, fleet(10, {100}));
  CHECK(letters(searched) == "FH?HHHHHHH");
  testbed.nodes[0].present = testbed.nodes[9].present = false;
  CHECK(letters({classify_nodes(testbed, searched.readings), {}}) == "FH?HHHHHH?");
}

TEST_CASE("a slow link between two halves gets no node blamed") {
  for (const std::size_t nodes : {8U, 9U, 10U, 12U}) {
    for (Node cut = 3; cut + 3 <= nodes; ++cut) {
      for (Node slow = 0; slow <= nodes; ++slow) {
        Rates rates = fleet(nodes);
        if (slow < nodes) rates[slow] = slow % 2 == 0 ? 50 : 250;
        CAPTURE(rates, cut);
        CHECK(letters(search(testbed_of(nodes), rates, {.cut = cut})) == truth(rates));
        CHECK(letters(search(with_leaves(nodes, {cut}), rates, {.cut = cut})) == truth(rates));
      }
    }
  }
}

TEST_CASE("healthy nodes that keep failing together show a faulty path") {
  const auto searched = search(testbed_of(10), fleet(10), {.cut = 5});
  REQUIRE(searched.classes.failing_paths.size() >= 2);
  for (const auto reading : searched.classes.failing_paths) {
    CHECK(searched.readings[reading].trial.nodes[0] < 5);
    CHECK(searched.readings[reading].trial.nodes[1] >= 5);
  }
}

TEST_CASE("a leaf is blamed in place of all its nodes") {
  const auto whole = search(with_leaves(12, {4, 8}), fleet(12, {100, 100, 100, 100}));
  CHECK(letters(whole) == "????HHHHHHHH");
  CHECK(whole.classes.failing_leaves == std::vector<std::size_t>{0});

  const auto small = search(with_leaves(10, {2, 6}), fleet(10, {100, 100}));
  CHECK(letters(small) == "??HHHHHHHH");
  CHECK(small.classes.failing_leaves.empty());
  CHECK(doubts(small, 0, "the node or a switch"));

  CHECK(letters(search(with_leaves(10, {2, 6}), fleet(10, {100}))) == "FHHHHHHHHH");
}

TEST_CASE("the second round joins the pairs in one ring") {
  std::set<std::vector<Node>> pairs;
  for (const auto& reading : search(fleet(8)).readings) {
    if (reading.round == 2) pairs.insert(reading.trial.nodes);
  }
  CHECK(pairs == std::set<std::vector<Node>>{{1, 2}, {3, 4}, {5, 6}, {0, 7}});
}

TEST_CASE("slow nodes do not pass by being in every pair") {
  for (const std::size_t nodes : {4U, 6U, 8U, 9U, 10U}) {
    for (std::size_t fast = 2; fast <= nodes / 2 + 1; ++fast) {
      Rates rates = fleet(nodes, Rates(nodes - fast, 200));
      do {
        CAPTURE(rates);
        REQUIRE(letters(search(rates, 300)) == truth(rates));
        if (nodes == 8) {
          Testbed testbed = with_leaves(nodes, {4});
          testbed.floor_gbs = 300;
          REQUIRE(!search(testbed, rates).classes.all_slow);
        }
        if (4 * fast <= nodes) continue;
        std::string expected = truth(rates);
        if (2 * fast < nodes) std::ranges::replace(expected, 'F', '?');
        REQUIRE(letters(search(rates)) == expected);
      } while (std::ranges::next_permutation(rates).found);
    }
  }
}

TEST_CASE("slow nodes are found when they are every second node of a large fleet") {
  for (const std::size_t nodes : {12U, 64U, 256U}) {
    Rates rates = fleet(nodes);
    for (Node node = 0; node < nodes; node += 2) rates[node] = 200;
    CHECK(letters(search(rates)) == truth(rates));
    CHECK(letters(search(rates, 300)) == truth(rates));
  }
}

TEST_CASE("cross-checks are fewer as the fleet grows") {
  for (std::size_t nodes = 2; nodes <= 10; ++nodes) {
    std::set<std::vector<Node>> pairs;
    const auto searched = search(fleet(nodes));
    for (const auto& reading : searched.readings) pairs.insert(reading.trial.nodes);
    CHECK(pairs.size() == nodes * (nodes - 1) / 2);
    CHECK(searched.checks <= static_cast<int>(nodes));
  }
  CHECK(search(fleet(16)).checks == 4);
  CHECK(search(fleet(64)).checks == 2);
  CHECK(search(fleet(512)).checks == 1);
  CHECK(search(fleet(512), 300).checks == 0);
  CHECK(search(fleet(512), 500).checks == 2);
  CHECK(search(fleet(513), 500).checks == 2);
  const auto contrasted = search(fleet(8, {100}));
  for (const auto& reading : contrasted.readings) {
    if (reading.round > contrasted.rounds) CHECK(reading.trial.nodes[0] == 0);
  }
}

TEST_CASE("nodes behind a slow link are not blamed, wherever their names put them") {
  const double link = GENERATE(0.0, 100.0);
  for (const std::size_t nodes : {6U, 7U, 8U, 9U, 12U}) {
    for (const std::size_t count : {2U, 3U}) {
      std::string sides = std::string(nodes - count, 'a') + std::string(count, 'b');
      do {
        CAPTURE(sides, link);
        const auto searched = search_with(testbed_of(nodes), [&](Node first, Node second, int) {
          const double rate = sides[first] == sides[second] ? 400 : link;
          return std::pair(rate > 0 ? TrialOutcome::measured : TrialOutcome::failed, rate);
        });
        CHECK(letters(searched) == std::string(nodes, 'H'));
        CHECK(searched.classes.groups.size() == 2);
        for (const auto reading : searched.classes.failing_paths) CHECK(searched.readings[reading].busbw_gbs == link);
      } while (std::ranges::next_permutation(sides).found);
    }
  }
}

TEST_CASE("chance blames nobody in a tiny noisy fleet") {
  for (const std::size_t nodes : {3U, 4U, 5U, 8U}) {
    int blamed = 0;
    for (unsigned seed = 0; seed < 300; ++seed) {
      if (letters(search(testbed_of(nodes), fleet(nodes), {0.1, seed})).find('F') != std::string::npos) ++blamed;
    }
    CAPTURE(nodes);
    CHECK(blamed == 0);
  }
}
