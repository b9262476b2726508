#include "workflow/analyze/comparison.hpp"

#include "base/finding_id.hpp"
#include "base/statistics.hpp"
#include "workflow/localize/journal.hpp"
#include "workflow/localize/nodes/level.hpp"

namespace fabricgate::workflow {
namespace {

// Gives each trial the first round in which all its nodes are free, as if a search had run them.
class RoundBook {
 public:
  explicit RoundBook(std::size_t nodes) : rounds_(nodes) {}

  int book(const std::vector<search::Node>& nodes) {
    std::size_t round = 0;
    const auto is_busy = [&](search::Node node) { return round < rounds_[node].size() && rounds_[node][round]; };
    while (std::ranges::any_of(nodes, is_busy)) ++round;
    for (const search::Node node : nodes) {
      rounds_[node].resize(std::max(rounds_[node].size(), round + 1));
      rounds_[node][round] = true;
    }
    return static_cast<int>(round) + 1;
  }

 private:
  std::vector<std::vector<bool>> rounds_;  // for each node, whether it is busy in each round
};

TrialPurpose purpose_of(const RunKind& kind) {
  if (kind.hosts_in_run() == 1) return TrialPurpose::alone;
  return kind.hosts_in_run() == 2 ? TrialPurpose::node : TrialPurpose::together;
}

void add_readings(ComparedKind& compared) {
  const RunKind& kind = *compared.kind;
  std::map<std::string, search::Node, decltype(&is_earlier_host)> node_of(is_earlier_host);
  for (const LoggedRun* run : kind.runs) {
    for (const std::string& host : run->hosts) node_of.try_emplace(host);
  }
  for (auto& [host, node] : node_of) {
    node = compared.testbed.nodes.size();
    compared.testbed.nodes.push_back({.name = host});
  }
  RoundBook rounds(node_of.size());
  std::multimap<int, std::pair<search::Reading, const LoggedRun*>> by_round;
  for (const LoggedRun* run : kind.runs) {
    search::Reading reading{
        .trial = {.purpose = purpose_of(kind)}, .ending = run->ending, .cpu_bound = run->reports("speed.cpu-bound"_id)};
    for (const std::string& host : run->hosts) reading.trial.nodes.push_back(node_of.at(host));
    if (run->ending == TrialOutcome::measured) reading.busbw_gbs = *run->judgement->check.busbw_gbs;
    reading.round = rounds.book(reading.trial.nodes);
    by_round.emplace(reading.round, std::pair(reading, run));
  }
  for (auto& [round, entry] : by_round) {
    compared.readings.push_back(std::move(entry.first));
    compared.runs.push_back(entry.second);
  }
}

// Where the runs are not pairs, each set of hosts stands for one node.
std::optional<search::Thresholds> thresholds_of(const ComparedKind& compared) {
  std::map<std::vector<search::Node>, search::Node> sets;
  std::vector<search::PairRate> rates;
  for (const search::Reading& reading : compared.readings) {
    if (reading.ending != TrialOutcome::measured || reading.busbw_gbs <= 0) continue;
    const std::vector<search::Node>& nodes = reading.trial.nodes;
    if (compared.classifies_hosts()) {
      rates.push_back({nodes[0], nodes[1], reading.busbw_gbs});
    } else {
      const search::Node set = sets.try_emplace(nodes, sets.size()).first->second;
      rates.push_back({set, set, reading.busbw_gbs});
    }
  }
  search::Testbed testbed = compared.testbed;
  if (!compared.classifies_hosts()) testbed.nodes.resize(sets.size());
  return search::find_thresholds(testbed, rates);
}

// Sets of hosts that share no node have no common partner to show the noise, so only their own spread can. However wide
// that is, a run at half the typical rate is slow.
double scatter_of(const search::Readings& readings, double typical_gbs) {
  std::vector<double> figures;
  for (const search::Reading& reading : readings) {
    if (reading.ending == TrialOutcome::measured) figures.push_back(reading.busbw_gbs);
  }
  return std::min(search::chance_deviations * robust_deviation(figures), typical_gbs / 2);
}

}  // namespace

bool ComparedKind::is_slow(const search::Reading& reading) const {
  if (!classes.level || reading.ending != TrialOutcome::measured || !reading.can_blame() ||
      reading.busbw_gbs >= classes.level->slow_below_gbs)
    return false;
  const auto is_in_doubt = [&](search::Node node) { return classes.nodes[node].health != search::Health::healthy; };
  return classes.level->typical_gbs - reading.busbw_gbs >= chance_gbs ||
         (classifies_hosts() && std::ranges::any_of(reading.trial.nodes, is_in_doubt));
}

ComparedKind compare_runs(const RunKind& kind) {
  ComparedKind compared{.kind = &kind, .testbed = {.floor_gbs = kind.method.floor_gbs}};
  const CheckResult& check = kind.runs.front()->judgement->check;
  if (const Check* known = find_check(kind.method.check)) compared.testbed.collective = known->collective;
  add_readings(compared);
  compared.classes.nodes.resize(compared.testbed.nodes.size());
  if (kind.host_sets < 2) return compared;
  if (compared.classifies_hosts()) compared.classes = search::classify_nodes(compared.testbed, compared.readings);
  // One hang may have any cause, and logs cannot repeat it.
  std::erase_if(compared.classes.failing_paths, [&](std::size_t path) {
    return compared.runs[path]->points_at_hosts() || compared.runs[path]->reports("rank.hang"_id);
  });
  const std::optional<search::Thresholds> thresholds = thresholds_of(compared);
  if (!thresholds) return compared;
  compared.chance_gbs = thresholds->chance_gbs;
  if (compared.classifies_hosts()) return compared;
  search::Level& level = compared.classes.level.emplace(thresholds->level);
  compared.chance_gbs = std::max(compared.chance_gbs, scatter_of(compared.readings, level.typical_gbs));
  if (kind.hosts_in_run() == 1) {
    const double margin = check.engine == Engine::host ? Journal::host_alone_margin : Journal::gpu_alone_margin;
    level.slow_below_gbs = std::min(level.slow_below_gbs, level.typical_gbs * (1 - margin));
  }
  return compared;
}

}  // namespace fabricgate::workflow
