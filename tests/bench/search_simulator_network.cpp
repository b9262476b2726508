// Fleets whose faults are in the network: simulated ones with bad paths or groups, and real ones from the corpus.
#include <cstdio>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>

#include "base/process/subprocess.hpp"
#include "fabricgate/text.hpp"
#include "search_simulator.hpp"
#include "support/simulated_fleet.hpp"

namespace fabricgate::workflow::search {
namespace {

using Groups = std::set<std::set<Node>>;

// The rate of every pair, which is 0 if the pair fails, and the right answer.
struct PairMatrix {
  std::vector<std::vector<double>> rates;
  double noise = 0;
  Groups groups;
  std::set<Node> slow;
};

struct NetworkTally {
  std::size_t nodes = 0;
  std::size_t blamed = 0;  // these three count nodes
  std::size_t missed = 0;
  std::size_t undecided = 0;
  std::size_t wrong_groups = 0;  // searches
  std::vector<int> rounds;       // with the cross-checks; these two have one entry for each search, sorted
  std::vector<std::size_t> paths;
};

// Searches the fleet with its nodes' names in a random order.
void search_shuffled(const PairMatrix& fleet, std::mt19937_64& random, NetworkTally& tally) {
  std::vector<Node> order(fleet.rates.size());
  std::iota(order.begin(), order.end(), Node{0});
  std::ranges::shuffle(order, random);
  std::normal_distribution<> noise;
  const Searched searched = search_with(testbed_of(order.size()), [&](Node first, Node second, int) {
    const double rate = fleet.rates[order[first]][order[second]];
    return std::pair(rate > 0 ? TrialOutcome::measured : TrialOutcome::failed,
                     rate * (1 + fleet.noise * noise(random)));
  });
  for (Node node = 0; node < order.size(); ++node) {
    const Health health = searched.classes.nodes[node].health;
    if (health == Health::undecided) ++tally.undecided;
    if (health == Health::faulty && !fleet.slow.contains(order[node])) ++tally.blamed;
    if (health != Health::faulty && fleet.slow.contains(order[node])) ++tally.missed;
  }
  tally.nodes += order.size();
  Groups groups;
  for (const std::vector<Node>& group : searched.classes.groups) {
    std::set<Node> members;
    for (const Node node : group) members.insert(order[node]);
    groups.insert(members);
  }
  if (groups != fleet.groups) ++tally.wrong_groups;
  std::set<std::vector<Node>> paths;
  for (const std::size_t reading : searched.classes.failing_paths) {
    const std::vector<Node>& pair = searched.readings[reading].trial.nodes;
    if (searched.classes.nodes[pair[0]].group == searched.classes.nodes[pair[1]].group) paths.insert(pair);
  }
  tally.paths.push_back(paths.size());
  tally.rounds.push_back(searched.rounds + searched.checks);
}

template <class Make>
NetworkTally search_many(const std::string& title, unsigned seeds, Make make_fleet) {
  NetworkTally tally;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937_64 random(seed);
    search_shuffled(make_fleet(random), random, tally);
  }
  std::ranges::sort(tally.rounds);
  std::ranges::sort(tally.paths);
  std::printf("%-44s %5u %6zu %6zu %9zu %12zu %6d %5d %4zu/%zu/%zu\n", title.c_str(), seeds, tally.blamed, tally.missed,
              tally.undecided, tally.wrong_groups, tally.rounds[seeds / 2], tally.rounds.back(), tally.paths.front(),
              tally.paths[seeds / 2], tally.paths.back());
  return tally;
}

void network_heading(const char* title) {
  std::printf("\n%s\n%-44s seeds blamed missed undecided wrong groups median  most paths met: least/median/most\n",
              title, "fleet");
}

bool is_right(const NetworkTally& tally) {
  const std::array met = {
      expect(tally.blamed == 0, "no healthy node is blamed"),
      expect(10000 * (tally.missed + tally.undecided) <= tally.nodes, "99.99% of the nodes get the right class"),
      expect(1000 * tally.wrong_groups <= tally.rounds.size(), "99.9% of the searches find the right groups")};
  return std::ranges::count(met, false) == 0;
}

struct NetworkScenario {
  std::size_t nodes = 0;
  std::size_t groups = 1;  // of equal size; a pair between two of them reaches a quarter of the rate
  int bad_percent = 0;     // of the paths; a bad path reaches a tenth of the rate
  std::size_t slow = 0;    // nodes at half the rate
};

PairMatrix simulated_matrix(const NetworkScenario& scenario, std::mt19937_64& random) {
  PairMatrix fleet{.rates = std::vector(scenario.nodes, std::vector<double>(scenario.nodes)), .noise = 0.03};
  std::bernoulli_distribution is_bad(scenario.bad_percent / 100.0);
  std::vector<std::set<Node>> groups(scenario.groups);
  for (Node node = 0; node < scenario.nodes; ++node) {
    (node < scenario.slow ? fleet.slow : groups[node % scenario.groups]).insert(node);
    for (Node other = 0; other < node; ++other) {
      double rate = other < scenario.slow ? 0.5 : 1;
      if (node % scenario.groups != other % scenario.groups) rate = 0.25;
      fleet.rates[node][other] = fleet.rates[other][node] = is_bad(random) ? 0.1 : rate;
    }
  }
  if (scenario.groups > 1) fleet.groups = {groups.begin(), groups.end()};
  return fleet;
}

NetworkTally simulate_network(const NetworkScenario& scenario, unsigned seeds) {
  const std::string title = counted(scenario.nodes, "node") + ", " + counted(scenario.groups, "group") + ", " +
                            std::to_string(scenario.bad_percent) + "% bad paths, " + std::to_string(scenario.slow) +
                            " slow";
  return search_many(title, seeds, [&](std::mt19937_64& random) { return simulated_matrix(scenario, random); });
}

constexpr unsigned replay_orders = 200;
constexpr int most_rounds_for_two_groups = 10;
constexpr double unpack_seconds = 120;

// The logs of one fleet, joined together.
std::string unpack_logs(const std::filesystem::path& archive, const std::string& fleet) {
  Loop loop;
  const Subprocess tar(loop, {.arguments = {"tar", "-xOf", archive.string(), "./" + fleet}}, "", unpack_seconds);
  loop.run_until([&] { return tar.ended(); });
  if (!tar.outcome().succeeded()) throw std::runtime_error("cannot unpack the real fleets: " + tar.outcome().errors);
  return tar.outcome().output;
}

// Takes each pair's busbw at the largest size, with the nodes in name order. A run that did not finish counts as
// failed.
PairMatrix read_matrix(const std::string& logs, const std::string& program) {
  std::map<std::set<std::string>, double> pairs;
  std::set<std::string> hosts;
  double gbs = 0;
  for (const std::string& line : split(logs, "\n")) {
    const std::vector<std::string> words = split(line, " ");
    if (line.starts_with("# Collective test starting:")) hosts.clear();
    if (words.size() > 8 && words[0] == "#" && words[1] == "Rank") hosts.insert(words[8]);
    if (words.size() == 13 && words[0] != "#" && words[4] == "-1") gbs = std::stod(words[7]);
    if (line == "# Collective test concluded: " + program && hosts.size() == 2) pairs[hosts] = gbs;
  }
  std::map<std::string, Node> nodes;
  for (const auto& [pair, rate] : pairs) nodes.insert({{*pair.begin(), 0}, {*pair.rbegin(), 0}});
  for (Node next = 0; auto& [name, node] : nodes) node = next++;
  if (nodes.empty()) throw std::runtime_error("the real fleets' logs hold no run of " + program);
  PairMatrix fleet{.rates = std::vector(nodes.size(), std::vector<double>(nodes.size()))};
  for (const auto& [pair, rate] : pairs) {
    const Node one = nodes.at(*pair.begin());
    const Node other = nodes.at(*pair.rbegin());
    fleet.rates[one][other] = fleet.rates[other][one] = rate;
  }
  return fleet;
}

}  // namespace

bool meets_network_targets(unsigned seeds) {
  network_heading("Paths and groups");
  bool met = true;
  for (const std::size_t nodes : {16U, 64U, 512U}) {
    const unsigned runs = nodes > 64 ? std::max(seeds / 10, 1U) : seeds;
    met &= is_right(simulate_network({.nodes = nodes, .bad_percent = 2}, runs));
    met &= is_right(simulate_network({.nodes = nodes, .groups = 2}, runs));
    met &= is_right(simulate_network({.nodes = nodes, .groups = 2, .slow = nodes / 16}, runs));
  }
  return met;
}

void show_network_limits(unsigned seeds) {
  network_heading("Limits of paths and groups");
  for (const int percent : {7, 20}) simulate_network({.nodes = 64, .bad_percent = percent}, seeds);
  simulate_network({.nodes = 64, .groups = 2, .bad_percent = 2, .slow = 4}, seeds);
  for (const std::size_t groups : {3U, 4U, 8U}) simulate_network({.nodes = 64, .groups = groups}, seeds);
}

bool replays_real_fleets() {
  const std::filesystem::path archive = std::filesystem::path(SOURCE_DIR) / "../shared/corpus/fleets/pairs.tar.xz";
  if (!std::filesystem::exists(archive)) {
    std::puts("\nSkipped the real fleets, because ../shared/corpus is absent.");
    return true;
  }
  network_heading("Real fleets");
  bool met = true;
  for (const std::string name : {"healthy", "bad-paths", "two-groups"}) {
    const std::string logs = unpack_logs(archive, name);
    for (const std::string program : {"alltoall_perf", "sendrecv_perf"}) {
      PairMatrix fleet = read_matrix(logs, program);
      // A send-receive between the two groups is only 5% slower than within them.
      const bool has_groups = name == "two-groups" && program == "alltoall_perf";
      if (has_groups) fleet.groups = {{0, 1, 2, 3, 5, 8, 11, 15, 16}, {4, 6, 7, 9, 10, 12, 13, 14}};
      const NetworkTally tally = search_many(join(std::array{name, program}), replay_orders,
                                             [&](std::mt19937_64&) -> const PairMatrix& { return fleet; });
      met &= is_right(tally);
      met &= expect(!has_groups || tally.rounds.back() <= most_rounds_for_two_groups,
                    "the two groups are found in at most 10 rounds");
    }
  }
  return met;
}

}  // namespace fabricgate::workflow::search
