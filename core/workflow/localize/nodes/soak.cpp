#include "workflow/localize/nodes/soak.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "base/statistics.hpp"
#include "workflow/localize/nodes/lapses.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr std::size_t no_pool = std::numeric_limits<std::size_t>::max();
// A deep lapse lies this far below the usual figure, by both measures.
constexpr double deep_deviations = 7;
constexpr double deep_share = 0.2;

using SoakPool = std::vector<Node>;

bool is_soak_pair(const Reading& reading) {
  return reading.trial.purpose == TrialPurpose::soak && reading.trial.nodes.size() == 2;
}

bool tells(const Reading& reading) {
  return is_soak_pair(reading) && reading.ending != TrialOutcome::unsure;
}

bool lapsed(const Classes& classes, const Reading& reading) {
  if (reading.ending != TrialOutcome::measured) return reading.ending == TrialOutcome::failed;
  return classes.level && reading.busbw_gbs < classes.level->slow_below_gbs;
}

// The healthy nodes under each leaf. Those alone under theirs form a pool together, and a single one joins another.
std::vector<SoakPool> pools_of(const Field& field, const Classes& classes, bool present_only) {
  std::map<std::size_t, std::map<std::size_t, SoakPool>> domains;
  for (Node node = 0; node < field.members.size(); ++node) {
    const Member& member = field.members[node];
    if (classes.nodes[node].health != Health::healthy || (present_only && !member.present)) continue;
    domains[member.domain][member.leaf].push_back(node);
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

std::vector<std::size_t> pool_of_each(const Field& field, const std::vector<SoakPool>& pools) {
  std::vector<std::size_t> pool_of(field.members.size(), no_pool);
  for (std::size_t pool = 0; pool < pools.size(); ++pool) {
    for (const Node node : pools[pool]) pool_of[node] = pool;
  }
  return pool_of;
}

// A round-robin, over an odd number of turns. In turn T the seats whose numbers sum to T meet, and the one that would
// meet itself takes the last seat of an even pool, or rests. So each pair belongs to one turn.
class RoundRobin {
 public:
  explicit RoundRobin(const SoakPool& pool)
      : pool_(pool), turns_(pool.size() % 2 == 1 ? pool.size() : pool.size() - 1) {}

  void note(std::size_t seat, std::size_t other, bool is_latest, bool lapse) {
    const auto [low, high] = std::minmax(seat, other);
    Turn& turn = turns_[(low + (high == turns_.size() ? low : high)) % turns_.size()];
    ++turn.meetings;
    if (!is_latest) return;
    turn.repeats_a_pair = true;
    if (!lapse) return;
    turn.repeats_a_lapse = true;
    if (pool_.size() % 2 == 0) return;
    for (const std::size_t resting : {low, high}) turns_[2 * resting % turns_.size()].rests_a_lapse = true;
  }

  void plan(Round& round) const {
    const auto cost = [](const Turn& it) {
      return std::tuple(it.repeats_a_lapse, it.rests_a_lapse, it.repeats_a_pair, it.meetings);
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
    std::size_t meetings = 0;
    bool repeats_a_pair = false;  // these three speak of the latest round
    bool repeats_a_lapse = false;
    bool rests_a_lapse = false;
  };

  SoakPool pool_;
  std::vector<Turn> turns_;
};

// The level rests on a few pairs, so the soak's own sound readings have a say in how far noise reaches.
double deep_below(const Classes& classes, const Readings& readings) {
  if (!classes.level) return 0;
  std::vector<double> sound;
  for (const Reading& reading : readings) {
    if (tells(reading) && !lapsed(classes, reading)) sound.push_back(reading.busbw_gbs);
  }
  double usual = classes.level->typical_gbs;
  double noise = classes.level->deviation_gbs;
  if (!sound.empty()) {
    usual = std::min(usual, median(sound));
    noise = std::max(noise, robust_deviation(sound));
  }
  return usual - std::max(deep_deviations * noise, deep_share * usual);
}

std::vector<Bout> bouts_of(const Field& field, const Classes& classes, const Readings& readings) {
  const std::vector<std::size_t> excused = fabric_lapses(field, classes, readings);
  const double deep_gbs = deep_below(classes, readings);
  std::vector<Bout> bouts;
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const Reading& reading = readings[index];
    if (!tells(reading) || std::ranges::binary_search(excused, index)) continue;
    const Lapse depth =
        reading.ending == TrialOutcome::failed || reading.busbw_gbs < deep_gbs ? Lapse::deep : Lapse::shallow;
    bouts.push_back(
        {index, {reading.trial.nodes[0], reading.trial.nodes[1]}, lapsed(classes, reading) ? depth : Lapse::none});
  }
  return bouts;
}

// What the soak holds on one node.
struct SoakRecord {
  Endurance endurance;
  std::vector<double> figures;
  bool was_sound = false;
  std::optional<Node> disputed_with;  // its partner in a lapse that is no noise, and that neither explains
};

std::vector<SoakRecord> records_of(const Classes& classes, const Readings& readings, const std::vector<Bout>& bouts,
                                   const std::vector<Blame>& blames) {
  std::vector<SoakRecord> records(blames.size());
  const auto is_partners = [&](Node node, Node partner) { return blames[partner].explains && !blames[node].explains; };
  for (const Reading& reading : readings) {
    for (std::size_t side = 0; tells(reading) && side < 2; ++side) {
      const Node node = reading.trial.nodes[side];
      ++records[node].endurance.trials;
      if (lapsed(classes, reading) && is_partners(node, reading.trial.nodes[1 - side])) continue;
      if (reading.ending == TrialOutcome::measured) records[node].figures.push_back(reading.busbw_gbs);
    }
  }
  for (const Bout& bout : bouts) {
    for (const Node node : bout.nodes) {
      const Node partner = bout.partner_of(node);
      SoakRecord& record = records[node];
      if (bout.lapse == Lapse::none) record.was_sound = true;
      if (bout.lapse == Lapse::none || is_partners(node, partner)) continue;
      record.endurance.lapses.push_back(bout.reading);
      if (bout.lapse == Lapse::deep || blames[node].suspect || blames[partner].suspect) record.disputed_with = partner;
    }
  }
  return records;
}

Standing standing_of(const Field& field, Node node, const SoakRecord& record, const Blame& blame) {
  const std::string& name = field.members[node].name;
  Standing standing;
  standing.busbw_gbs = record.endurance.max_gbs;
  if (!blame.against.empty()) {
    standing.health = Health::faulty;
    standing.against = blame.against;
  } else if (blame.explains) {
    standing.doubt = "it lapsed in the soak with partners under other leaves, so the cause may be an uplink";
    standing.next_test = "Soak " + name + " with two healthy nodes under its own leaf.";
  } else if (record.disputed_with) {
    const std::string& partner = field.members[*record.disputed_with].name;
    standing.doubt = "it lapsed in the soak with " + partner + ", and either could be the cause";
    standing.next_test = "Soak " + name + " and " + partner + " for longer, with two more healthy nodes of their leaf.";
  } else if (!record.was_sound) {
    standing.doubt = "it had no sound trial in the soak";
    standing.next_test = "Soak " + name + " for longer, with healthy partners.";
  } else {
    standing.health = Health::healthy;
  }
  return standing;
}

}  // namespace

Round plan_soak_round(const Field& field, const Classes& classes, const Readings& readings) {
  const std::vector<SoakPool> pools = pools_of(field, classes, true);
  const std::vector<std::size_t> pool_of = pool_of_each(field, pools);
  std::vector<std::size_t> seat_of(field.members.size());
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
                              lapsed(classes, reading));
  }
  Round round;
  for (const RoundRobin& robin : robins) robin.plan(round);
  return round;
}

std::vector<std::size_t> fabric_lapses(const Field& field, const Classes& classes, const Readings& readings) {
  struct Count {
    std::size_t pairs = 0;
    std::size_t lapses = 0;
  };
  // A round and a domain, with a leaf or with none.
  using Scope = std::tuple<int, std::size_t, std::optional<std::size_t>>;
  const auto scopes_of = [&](const Reading& reading) {
    const Member& member = field.members[reading.trial.nodes[0]];
    return std::array{Scope(reading.round, member.domain, std::nullopt),
                      Scope(reading.round, member.domain, member.leaf)};
  };
  std::map<Scope, Count> counts;
  for (const Reading& reading : readings) {
    if (!tells(reading)) continue;
    for (const Scope& scope : scopes_of(reading)) {
      Count& count = counts[scope];
      ++count.pairs;
      if (lapsed(classes, reading)) ++count.lapses;
    }
  }
  const auto dipped = [&](const Scope& scope) {
    const Count& count = counts.at(scope);
    return count.lapses >= 2 && 2 * count.lapses > count.pairs;
  };
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const Reading& reading = readings[index];
    if (tells(reading) && lapsed(classes, reading) && std::ranges::any_of(scopes_of(reading), dipped)) {
      found.push_back(index);
    }
  }
  return found;
}

std::vector<Endurance> judge_soak(const Field& field, const Classes& classes, const Readings& readings) {
  const std::vector<Bout> bouts = bouts_of(field, classes, readings);
  const std::vector<Blame> blames = blame_lapses(field, pool_of_each(field, pools_of(field, classes, false)), bouts);
  std::vector<SoakRecord> records = records_of(classes, readings, bouts, blames);
  std::vector<Endurance> endurances;
  for (Node node = 0; node < records.size(); ++node) {
    if (classes.nodes[node].health != Health::healthy) continue;
    SoakRecord& record = records[node];
    record.endurance.node = node;
    if (!record.figures.empty()) {
      record.endurance.min_gbs = std::ranges::min(record.figures);
      record.endurance.median_gbs = median(record.figures);
      record.endurance.max_gbs = std::ranges::max(record.figures);
    }
    record.endurance.standing = standing_of(field, node, record, blames[node]);
    endurances.push_back(std::move(record.endurance));
  }
  return endurances;
}

}  // namespace fabricgate::workflow::search
