// Drives the real node search over simulated and replayed fleets, beside three baselines. Fails if it misses a target.
// Usage: search_simulator [SEEDS [--targets-only]]. The second form leaves out the baselines, limits and timing.
#include "search_simulator.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "support/simulated_fleet.hpp"

namespace fabricgate::workflow::search {

SimulatedFleet::SimulatedFleet(const Scenario& scenario, unsigned seed)
    : random_(seed), noise_(1, scenario.noise), rates_(scenario.nodes, 1) {
  const auto draw = [&](Range range) { return std::uniform_real_distribution<>(range.least, range.most)(random_); };
  const auto faulty = std::lround(draw(scenario.faulty_share) * static_cast<double>(scenario.nodes));
  std::generate_n(rates_.begin(), faulty, [&] { return 1 - draw(scenario.slowdown); });
  std::ranges::shuffle(rates_, random_);
}

double SimulatedFleet::measure(std::span<const Node> nodes) {
  double rate = 1;
  for (const Node node : nodes) rate = std::min(rate, rates_[node]);
  return rate * noise_(random_);
}

bool expect(bool met, const char* target) {
  if (!met) std::printf("MISSED: %s\n", target);
  return met;
}

namespace {

constexpr std::array<std::size_t, 3> sizes = {64, 512, 4096};
constexpr Range none{0, 0};
constexpr Range up_to_a_tenth{0, 0.1};
constexpr Range a_tenth{0.1, 0.1};
constexpr Range a_fifth{0.2, 0.2};
constexpr Range a_fifth_or_more{0.2, 0.8};

Searched run_search(SimulatedFleet& fleet) {
  return search_with(testbed_of(fleet.size()), [&](Node first, Node second, int) {
    return std::pair(TrialOutcome::measured, fleet.measure(first, second));
  });
}

Answer search_adaptively(SimulatedFleet& fleet) {
  const Searched searched = run_search(fleet);
  Answer answer{std::vector<Health>(fleet.size()), searched.rounds, searched.checks};
  std::ranges::transform(searched.classes.nodes, answer.nodes.begin(), &NodeStatus::health);
  return answer;
}

struct Tally {
  std::size_t faulty = 0;
  std::size_t found = 0;
  std::size_t passed = 0;  // faulty nodes that were called healthy
  std::size_t blamed = 0;  // healthy nodes that were called faulty
  std::size_t undecided = 0;
  std::vector<int> rounds;  // `rounds` and `checks` have one entry per seed, sorted
  std::vector<int> checks;

  double found_percent() const {
    return faulty == 0 ? 100 : 100 * static_cast<double>(found) / static_cast<double>(faulty);
  }
  double percent_within(int most) const {
    const auto within = std::ranges::upper_bound(rounds, most) - rounds.begin();
    return 100 * static_cast<double>(within) / static_cast<double>(rounds.size());
  }
};

Tally simulate(const char* method, Answer (*search)(SimulatedFleet&), const Scenario& scenario, unsigned seeds) {
  Tally tally;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    SimulatedFleet fleet(scenario, seed);
    const Answer answer = search(fleet);
    tally.rounds.push_back(answer.rounds);
    tally.checks.push_back(answer.checks);
    for (Node node = 0; node < fleet.size(); ++node) {
      const bool faulty = fleet.is_faulty(node);
      if (faulty) ++tally.faulty;
      if (answer.nodes[node] == Health::faulty) ++(faulty ? tally.found : tally.blamed);
      if (answer.nodes[node] == Health::healthy && faulty) ++tally.passed;
      if (answer.nodes[node] == Health::undecided) ++tally.undecided;
    }
  }
  std::ranges::sort(tally.rounds);
  std::ranges::sort(tally.checks);
  std::printf("%-10s %5zu %3.0f-%-3.0f %3.0f-%-3.0f %5.0f %5u %6zu %8.3f %6zu %9zu %6d %5d %6.1f %6.1f %6d %5d\n",
              method, scenario.nodes, 100 * scenario.faulty_share.least, 100 * scenario.faulty_share.most,
              100 * scenario.slowdown.least, 100 * scenario.slowdown.most, 100 * scenario.noise, seeds, tally.blamed,
              tally.found_percent(), tally.passed, tally.undecided, tally.rounds[seeds / 2], tally.rounds.back(),
              tally.percent_within(2), tally.percent_within(4), tally.checks[seeds / 2], tally.checks.back());
  return tally;
}

void heading(const char* title) {
  std::printf(
      "\n%s\nmethod     nodes faulty%% slower%% noise%% seeds blamed found%% passed undecided median  most   <=2%%   "
      "<=4%% checks  most\n",
      title);
}

bool meets_targets(const Scenario& scenario, unsigned seeds) {
  const Tally tally = simulate("search", search_adaptively, scenario, seeds);
  const std::array met = {
      expect(tally.blamed == 0, "no healthy node is blamed"),
      expect(tally.found_percent() >= 99.9, "99.9% of the faulty nodes are found"),
      expect(tally.percent_within(4) >= 99, "99% of the seeds take at most 4 rounds"),
      expect(tally.faulty > 0 || tally.percent_within(2) > 50, "most healthy fleets take 2 rounds")};
  return std::ranges::count(met, false) == 0;
}

bool meets_targets(unsigned seeds) {
  heading("Targets");
  bool met = true;
  for (const std::size_t nodes : sizes) {
    met &= meets_targets({nodes, none, none}, seeds);
    met &= meets_targets({nodes, up_to_a_tenth, a_fifth_or_more}, seeds);
    met &= meets_targets({nodes, a_tenth, a_fifth}, seeds);
  }
  return met;
}

void show_baselines(unsigned seeds) {
  heading("Baselines");
  for (const std::size_t nodes : sizes) {
    const Scenario scenario{nodes, up_to_a_tenth, a_fifth_or_more};
    simulate("all pairs", search_all_pairs, scenario, nodes > 512 ? std::max(seeds / 100, 1U) : seeds);
    simulate("two rounds", search_in_two_rounds, scenario, seeds);
    simulate("bisection", search_by_bisection, scenario, seeds);
  }
}

void show_limits(unsigned seeds) {
  heading("Limits");
  const auto show = [&](const Scenario& scenario) { simulate("search", search_adaptively, scenario, seeds); };
  for (const double noise : {0.05, 0.1}) show({512, a_tenth, a_fifth, noise});
  show({512, a_tenth, a_fifth_or_more, 0.1});
  for (const double share : {0.3, 0.45, 0.6, 0.85}) show({512, {share, share}, a_fifth_or_more});
  for (const double slowdown : {0.15, 0.1}) show({512, a_tenth, {slowdown, slowdown}});
  for (const std::size_t nodes : {4U, 8U, 16U}) show({nodes, {0.25, 0.25}, a_fifth_or_more});
  for (const std::size_t nodes : {4U, 8U, 16U}) show({nodes, none, none, 0.1});
}

// The longest time that it took to plan one round of the search, in seconds.
double longest_plan(const Searched& searched) {
  const Testbed testbed = testbed_of(searched.classes.nodes.size());
  double longest = 0;
  for (int round = 0; round <= searched.rounds + searched.checks; ++round) {
    Readings earlier = searched.readings;
    std::erase_if(earlier, [&](const Reading& reading) { return reading.round > round; });
    const auto start = std::chrono::steady_clock::now();
    if (plan_node_round(testbed, earlier).empty()) plan_cross_check(testbed, earlier);
    longest = std::max(longest, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return longest;
}

bool plans_in_time() {
  std::puts("\nThe longest plan of a round, with 10% of the nodes slow");
  bool met = true;
  for (const std::size_t nodes : {256U, 4096U, 16384U}) {
    SimulatedFleet fleet({nodes, a_tenth, a_fifth_or_more}, 0);
    const double whole = longest_plan(run_search(fleet));
    const double split = longest_plan(search_with(testbed_of(nodes), [&](Node first, Node second, int) {
      const bool crosses = std::popcount(first) % 2 != std::popcount(second) % 2;
      return std::pair(TrialOutcome::measured, fleet.measure(first, second) / (crosses ? 4 : 1));
    }));
    std::printf("%5zu nodes: %.1f ms, and %.1f ms in two groups\n", nodes, 1000 * whole, 1000 * split);
    met &= expect(std::max(whole, split) < 1, "a round is planned in under 1 s");
  }
  return met;
}

}  // namespace
}  // namespace fabricgate::workflow::search

int main(int argc, char** argv) try {
  using namespace fabricgate::workflow::search;
  const std::string_view count = argc > 1 ? argv[1] : "1000";
  const bool targets_only = argc == 3 && std::string_view(argv[2]) == "--targets-only";
  unsigned seeds = 0;
  const auto parsed = std::from_chars(count.data(), count.data() + count.size(), seeds);
  if (seeds == 0 || parsed.ptr != count.data() + count.size() || (argc > 2 && !targets_only)) {
    std::fputs("usage: search_simulator [SEEDS [--targets-only]], with at least 1 seed\n", stderr);
    return 2;
  }
  bool met = meets_targets(seeds);
  met &= meets_network_targets(seeds);
  met &= replays_real_fleets();
  if (!targets_only) {
    show_baselines(seeds);
    show_limits(seeds);
    show_network_limits(seeds);
    met &= plans_in_time();
  }
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
