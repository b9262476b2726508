#include "workflow/localize/nodes/soak.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "base/statistics.hpp"
#include "workflow/localize/nodes/soak_blame.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr std::size_t no_pool = std::numeric_limits<std::size_t>::max();
// A failure is severe if it is below the usual rate by both this many deviations and this fraction.
constexpr double severe_deviations = 7;
constexpr double severe_share = 0.2;

using SoakPool = std::vector<Node>;

bool is_soak_pair(const Reading& reading) {
  return reading.trial.purpose == TrialPurpose::soak && reading.trial.nodes.size() == 2;
}

bool slow_or_failed(const Classes& classes, const Reading& reading) {
  if (reading.ending != TrialOutcome::measured) return reading.ending == TrialOutcome::failed;
  return classes.level && reading.busbw_gbs < classes.level->slow_below_gbs;
}

bool is_conclusive(const Classes& classes, const Reading& reading) {
  if (!is_soak_pair(reading) || reading.ending == TrialOutcome::unsure) return false;
  return reading.can_blame() || !slow_or_failed(classes, reading);
}

// A pool is a set of nodes that are paired with each other: normally the healthy nodes under one leaf, or in one group.
// Nodes that are alone under their leaves form one pool together. If there is only one such node, it joins another
// pool.
std::vector<SoakPool> pools_of(const Testbed& testbed, const Classes& classes, bool present_only) {
  std::map<std::size_t, std::map<std::size_t, SoakPool>> domains;
  for (Node node = 0; node < testbed.nodes.size(); ++node) {
    const NodeInfo& info = testbed.nodes[node];
    if (classes.nodes[node].health != Health::healthy || (present_only && !info.present)) continue;
    domains[info.domain][classes.nodes[node].group.value_or(info.leaf)].push_back(node);
  }
  std::vector<SoakPool> pools;
  for (const auto& [domain, leaves] : domains) {
    SoakPool lone;
    for (const auto& [leaf, nodes] : leaves) {
      if (nodes.size() == 1) lone.push_back(nodes.front());
      if (nodes.size() > 1) pools.push_back(nodes);
    }
    if (lone.size() > 1) pools.push_back(lone);
    if (lone.size() == 1 && leaves.size() > 1) pools.back().push_back(lone.front());
  }
  return pools;
}

std::vector<std::size_t> pool_of_each(const Testbed& testbed, const std::vector<SoakPool>& pools) {
  std::vector<std::size_t> pool_of(testbed.nodes.size(), no_pool);
  for (std::size_t pool = 0; pool < pools.size(); ++pool) {
    for (const Node node : pools[pool]) pool_of[node] = pool;
  }
  return pool_of;
}

// A round-robin schedule with an odd number of turns. A node's seat is its index in the pool. Turn T pairs the seats
// whose sum is T, modulo the number of turns, so each pair belongs to exactly one turn. The seat that would be paired
// with itself gets the last seat if the pool is even, and otherwise sits out.
class RoundRobin {
 public:
  explicit RoundRobin(const SoakPool& pool)
      : pool_(pool), turns_(pool.size() % 2 == 1 ? pool.size() : pool.size() - 1) {}

  void note(std::size_t seat, std::size_t other, bool is_latest, bool failure) {
    const auto [low, high] = std::minmax(seat, other);
    Turn& turn = turns_[(low + (high == turns_.size() ? low : high)) % turns_.size()];
    ++turn.runs;
    if (!is_latest) return;
    turn.repeats_a_pair = true;
    if (!failure) return;
    turn.repeats_a_failure = true;
    if (pool_.size() % 2 == 0) return;
    for (const std::size_t resting : {low, high}) turns_[2 * resting % turns_.size()].rests_a_failed_node = true;
  }

  // Picks the next turn. The first priority is to give new partners to the nodes that have just failed. Among equal
  // choices, picks the least used turn.
  void plan(Round& round) const {
    const auto cost = [](const Turn& it) {
      return std::tuple(it.repeats_a_failure, it.rests_a_failed_node, it.repeats_a_pair, it.runs);
    };
    const auto turn = static_cast<std::size_t>(std::ranges::min_element(turns_, {}, cost) - turns_.begin());
    for (std::size_t seat = 0; seat < turns_.size(); ++seat) {
      std::size_t other = (turn + turns_.size() - seat) % turns_.size();
      if (other == seat) other = turns_.size();
      if (seat < other && other < pool_.size()) round.push_back({TrialPurpose::soak, {pool_[seat], pool_[other]}, {}});
    }
  }

 private:
  struct Turn {
    std::size_t runs = 0;
    bool repeats_a_pair = false;  // the three flags refer to the latest round
    bool repeats_a_failure = false;
    bool rests_a_failed_node = false;  // a node that has just failed would sit out
  };

  SoakPool pool_;
  std::vector<Turn> turns_;
};

// The rate below which a failure is severe. The level was estimated from few pairs, so the soak's own passing readings
// may lower the usual rate and raise the noise.
double severe_below(const Classes& classes, const Readings& readings) {
  if (!classes.level) return 0;
  std::vector<double> passing;
  for (const Reading& reading : readings) {
    if (is_conclusive(classes, reading) && !slow_or_failed(classes, reading)) passing.push_back(reading.busbw_gbs);
  }
  double usual = classes.level->typical_gbs;
  double noise = classes.level->deviation_gbs;
  if (!passing.empty()) {
    usual = std::min(usual, median(passing));
    noise = std::max(noise, robust_deviation(passing));
  }
  return usual - std::max(severe_deviations * noise, severe_share * usual);
}

std::vector<SoakTrial> soak_trials_of(const Testbed& testbed, const Classes& classes, const Readings& readings) {
  const std::vector<std::size_t> excused = dip_readings(testbed, classes, readings);
  const double severe_gbs = severe_below(classes, readings);
  const std::set<NodePair> bad_paths = failing_pairs(classes, readings);
  std::vector<SoakTrial> trials;
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const Reading& reading = readings[index];
    if (!is_conclusive(classes, reading) || std::ranges::binary_search(excused, index)) continue;
    if (bad_paths.contains(ends_of(reading.trial))) continue;
    const Failure severity =
        reading.ending == TrialOutcome::failed || reading.busbw_gbs < severe_gbs ? Failure::severe : Failure::mild;
    trials.push_back({index,
                      {reading.trial.nodes[0], reading.trial.nodes[1]},
                      slow_or_failed(classes, reading) ? severity : Failure::none});
  }
  return trials;
}

// What the soak showed about one node.
struct SoakRecord {
  SoakResult result;
  std::vector<double> figures;
  bool has_passed = false;
  std::optional<Node> disputed_with;  // the partner in a failure that is not noise, and not the partner's fault
};

std::vector<SoakRecord> records_of(const Classes& classes, const Readings& readings,
                                   const std::vector<SoakTrial>& trials, const std::vector<Blame>& blames) {
  std::vector<SoakRecord> records(blames.size());
  const auto is_partners_fault = [&](Node node, Node partner) {
    return blames[partner].explains && !blames[node].explains;
  };
  for (const Reading& reading : readings) {
    for (std::size_t side = 0; is_conclusive(classes, reading) && side < 2; ++side) {
      const Node node = reading.trial.nodes[side];
      ++records[node].result.trials;
      if (slow_or_failed(classes, reading) && is_partners_fault(node, reading.trial.nodes[1 - side])) continue;
      if (reading.ending == TrialOutcome::measured) records[node].figures.push_back(reading.busbw_gbs);
    }
  }
  for (const SoakTrial& trial : trials) {
    for (const Node node : trial.nodes) {
      const Node partner = trial.partner_of(node);
      SoakRecord& record = records[node];
      if (trial.failure == Failure::none) record.has_passed = true;
      if (trial.failure == Failure::none || is_partners_fault(node, partner)) continue;
      record.result.failures.push_back(trial.reading);
      if (trial.failure == Failure::severe || blames[node].suspect || blames[partner].suspect)
        record.disputed_with = partner;
    }
  }
  return records;
}

NodeStatus status_of(const Testbed& testbed, Node node, const SoakRecord& record, const Blame& blame) {
  const std::string& name = testbed.nodes[node].name;
  NodeStatus status;
  status.busbw_gbs = record.result.max_gbs;
  if (!blame.failed_readings.empty()) {
    status.health = Health::faulty;
    status.failed_readings = blame.failed_readings;
  } else if (blame.explains) {
    status.reason =
        "the node was slow or failed in the soak with partners under other leaves, so the cause may be an uplink";
    status.next_test = "Soak " + name + " with two healthy nodes under its own leaf.";
  } else if (record.disputed_with) {
    const std::string& partner = testbed.nodes[*record.disputed_with].name;
    status.reason = "the node was slow or failed in the soak with " + partner + ", and either node could be the cause";
    status.next_test =
        "Soak " + name + " and " + partner + " for longer, with two more healthy nodes under their leaf.";
  } else if (!record.has_passed) {
    status.reason = "the node passed no trial in the soak";
    status.next_test = "Soak " + name + " for longer, with healthy partners.";
  } else {
    status.health = Health::healthy;
  }
  return status;
}

}  // namespace

Round plan_soak_round(const Testbed& testbed, const Classes& classes, const Readings& readings) {
  const std::vector<SoakPool> pools = pools_of(testbed, classes, true);
  const std::vector<std::size_t> pool_of = pool_of_each(testbed, pools);
  std::vector<std::size_t> seat_of(testbed.nodes.size());
  std::vector<RoundRobin> robins(pools.begin(), pools.end());
  for (const SoakPool& pool : pools) {
    for (std::size_t seat = 0; seat < pool.size(); ++seat) seat_of[pool[seat]] = seat;
  }
  for (const Reading& reading : readings) {
    if (!is_soak_pair(reading)) continue;
    const Node one = reading.trial.nodes[0];
    const Node other = reading.trial.nodes[1];
    if (pool_of[one] == no_pool || pool_of[one] != pool_of[other]) continue;
    robins[pool_of[one]].note(seat_of[one], seat_of[other], reading.round == readings.back().round,
                              slow_or_failed(classes, reading));
  }
  Round round;
  for (const RoundRobin& robin : robins) robin.plan(round);
  return round;
}

std::vector<std::size_t> dip_readings(const Testbed& testbed, const Classes& classes, const Readings& readings) {
  struct Count {
    std::size_t pairs = 0;
    std::size_t failures = 0;
  };
  // The pairs that are counted together: a round, a domain, and a leaf (null for the whole domain).
  using Scope = std::tuple<int, std::size_t, std::optional<std::size_t>>;
  const auto scopes_of = [&](const Reading& reading) {
    const NodeInfo& info = testbed.nodes[reading.trial.nodes[0]];
    return std::array{Scope(reading.round, info.domain, std::nullopt), Scope(reading.round, info.domain, info.leaf)};
  };
  std::map<Scope, Count> counts;
  for (const Reading& reading : readings) {
    if (!is_conclusive(classes, reading)) continue;
    for (const Scope& scope : scopes_of(reading)) {
      Count& count = counts[scope];
      ++count.pairs;
      if (slow_or_failed(classes, reading)) ++count.failures;
    }
  }
  const auto dipped = [&](const Scope& scope) {
    const Count& count = counts.at(scope);
    return count.failures >= 2 && 2 * count.failures > count.pairs;
  };
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const Reading& reading = readings[index];
    if (is_conclusive(classes, reading) && slow_or_failed(classes, reading) &&
        std::ranges::any_of(scopes_of(reading), dipped)) {
      found.push_back(index);
    }
  }
  return found;
}

std::vector<SoakResult> judge_soak(const Testbed& testbed, const Classes& classes, const Readings& readings) {
  const std::vector<SoakTrial> trials = soak_trials_of(testbed, classes, readings);
  const bool has_bad_paths = std::ranges::any_of(classes.failing_paths, [&](std::size_t reading) {
    return !spans_groups(classes, ends_of(readings[reading].trial));
  });
  const std::vector<Blame> blames =
      blame_soak_failures(testbed, pool_of_each(testbed, pools_of(testbed, classes, false)),
                          without_steady_failures(trials, has_bad_paths));
  std::vector<SoakRecord> records = records_of(classes, readings, trials, blames);
  std::vector<SoakResult> results;
  for (Node node = 0; node < records.size(); ++node) {
    if (classes.nodes[node].health != Health::healthy) continue;
    SoakRecord& record = records[node];
    record.result.node = node;
    if (!record.figures.empty()) {
      record.result.min_gbs = std::ranges::min(record.figures);
      record.result.median_gbs = median(record.figures);
      record.result.max_gbs = std::ranges::max(record.figures);
    }
    record.result.status = status_of(testbed, node, record, blames[node]);
    results.push_back(std::move(record.result));
  }
  return results;
}

}  // namespace fabricgate::workflow::search
