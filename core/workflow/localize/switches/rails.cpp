// Pairs within a leaf on one rail each: a survey of the fleet, and one of each leaf under which every node fails.
#include <map>

#include "base/host_list.hpp"
#include "base/statistics.hpp"
#include "workflow/localize/switches/evidence.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr double least_margin = 0.15;
constexpr double most_margin = 0.5;
constexpr double deviations = 4;

struct Survey {
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Node>> pools;  // by leaf and domain; two or more in each
  std::vector<Tries> rails;
  std::optional<double> sound_gbs;  // what a sound rail reaches
  double slow_below_gbs = 0;

  // Whether it failed twice, and no one node was in every such trial.
  bool proven_slow(std::size_t rail) const {
    const Tries& tries = rails[rail];
    if (!tries.twice_below(slow_below_gbs)) return false;
    return std::ranges::none_of(tries.telling.front()->trial.nodes, [&](Node node) {
      return std::ranges::all_of(
          tries.telling, [&](const Reading* reading) { return std::ranges::count(reading->trial.nodes, node) > 0; });
    });
  }
  bool sound(std::size_t rail) const { return rails[rail].reaches(slow_below_gbs); }
  bool needs_another(std::size_t rail) const {
    const bool one_pair = pools.size() == 1 && pools.begin()->second.size() == 2;
    if (one_pair) return rails[rail].needs_another(slow_below_gbs);
    return !sound(rail) && !proven_slow(rail) && rails[rail].all.size() < Tries::most;
  }
};

struct Surveys {
  Survey fleet;
  std::map<std::size_t, Survey> leaves;
};

// The middle of the faster half, which stays put when up to half of the rails are slow.
std::optional<double> sound_rail(const Survey& survey) {
  std::vector<double> figures;
  for (const Tries& tries : survey.rails) {
    if (tries.best_gbs) figures.push_back(*tries.best_gbs);
  }
  if (figures.empty()) return std::nullopt;
  std::ranges::sort(figures, std::greater());
  figures.resize((figures.size() + 1) / 2);
  return median(figures);
}

void settle(Survey& survey, const std::optional<double>& sound_gbs, const std::optional<Level>& level) {
  std::erase_if(survey.pools, [](const auto& pool) { return pool.second.size() < 2; });
  const double noise = level && level->typical_gbs > 0 ? level->deviation_gbs / level->typical_gbs : 0;
  survey.sound_gbs = sound_gbs;
  survey.slow_below_gbs = sound_gbs.value_or(0) * (1 - std::clamp(deviations * noise, least_margin, most_margin));
}

Surveys take_surveys(const Evidence& evidence) {
  const auto& [field, layout, classes, readings] = evidence;
  Surveys surveys;
  for (const std::size_t leaf : classes.failing_leaves) surveys.leaves.try_emplace(leaf);
  if (field.rails < 2) return surveys;
  surveys.fleet.rails.resize(field.rails);
  for (auto& [leaf, survey] : surveys.leaves) survey.rails.resize(field.rails);
  const auto survey_of = [&](Node node) -> Survey& {
    const auto found = surveys.leaves.find(evidence.field.members[node].leaf);
    return found == surveys.leaves.end() ? surveys.fleet : found->second;
  };
  for (Node node = 0; node < field.members.size(); ++node) {
    const Member& member = field.members[node];
    const bool as_good_as_any = classes.all_slow || surveys.leaves.contains(member.leaf);
    if (evidence.usable(node) || (as_good_as_any && member.present && classes.nodes[node].health != Health::faulty)) {
      survey_of(node).pools[{member.leaf, member.domain}].push_back(node);
    }
  }
  for (const Reading& reading : readings) {
    const Trial& trial = reading.trial;
    if (trial.purpose == TrialPurpose::leaf && trial.rail && *trial.rail < field.rails) {
      survey_of(trial.nodes.front()).rails[*trial.rail].add(reading);
    }
  }
  const std::optional<double> fleet_gbs = sound_rail(surveys.fleet);
  settle(surveys.fleet, fleet_gbs, classes.level);
  for (auto& [leaf, survey] : surveys.leaves) settle(survey, fleet_gbs ? fleet_gbs : sound_rail(survey), classes.level);
  return surveys;
}

struct Offer {
  std::pair<std::size_t, std::size_t> uses;  // on this rail: of its nodes, and of their whole pool
  std::vector<Node> nodes;
};

// The pair that is newest to this rail.
std::optional<Offer> freshest_pair(const Survey& survey, const Tries& tries, const std::vector<bool>& taken) {
  std::optional<Offer> best;
  for (const auto& [key, pool] : survey.pools) {
    std::vector<std::pair<std::size_t, Node>> free;
    std::size_t pool_uses = 0;
    for (const Node node : pool) {
      pool_uses += tries.uses(node);
      if (taken.empty() || !taken[node]) free.emplace_back(tries.uses(node), node);
    }
    if (free.size() < 2) continue;
    std::ranges::partial_sort(free, free.begin() + 2);
    const auto [one, other] = std::minmax(free[0].second, free[1].second);
    const Offer offer{{free[0].first + free[1].first, pool_uses}, {one, other}};
    if (!best || offer.uses < best->uses) best = offer;
    if (pool_uses == 0) break;
  }
  return best;
}

void plan_survey(const Survey& survey, Booking& booking) {
  for (std::size_t rail = 0; rail < survey.rails.size(); ++rail) {
    if (!survey.needs_another(rail)) continue;
    const Tries& tries = survey.rails[rail];
    const auto offer = freshest_pair(survey, tries, booking.nodes);
    // A pair that would tell less than one that is busy waits for the next round.
    if (offer && offer->uses == freshest_pair(survey, tries, {})->uses)
      booking.add({TrialPurpose::leaf, offer->nodes, rail});
  }
}

SwitchFault rail_fault(const Survey& survey, std::size_t rail, const std::string& place) {
  const Tries& tries = survey.rails[rail];
  SwitchFault fault;
  fault.place = SwitchPlace::rail;
  fault.certain = survey.proven_slow(rail);
  fault.rail = rail;
  fault.witnesses = tries.telling.back()->trial.nodes;
  fault.busbw_gbs = tries.best_gbs;
  fault.expected_gbs = survey.sound_gbs;
  fault.message = "every pair tried on rail " + std::to_string(rail) + place + " " + outcome(tries.best_gbs) +
                  (tries.best_gbs ? " or less" : "") + ", where other rails reach " + in_gbs(*survey.sound_gbs);
  if (!fault.certain) {
    fault.message += "; one node was in every such pair, so its NIC may be the cause";
    fault.remedy = "Test two other nodes" + place + " on rail " + std::to_string(rail) + ".";
  }
  return fault;
}

void judge_fleet(const Survey& survey, Faults& faults) {
  std::vector<int> unmeasured;
  for (std::size_t rail = 0; rail < survey.rails.size(); ++rail) {
    if (survey.sound_gbs && survey.rails[rail].twice_below(survey.slow_below_gbs)) {
      SwitchFault& fault = faults.emplace_back(rail_fault(survey, rail, ""));
      if (fault.certain) {
        fault.remedy =
            "Check that rail's switches, and the settings of its NIC on each node, unless it is slower by design.";
      }
    } else if (!survey.sound(rail)) {
      unmeasured.push_back(static_cast<int>(rail));
    }
  }
  if (unmeasured.empty() || survey.pools.empty()) return;
  SwitchFault& fault = faults.emplace_back();
  fault.place = SwitchPlace::rail;
  fault.certain = false;
  if (unmeasured.size() == 1) fault.rail = static_cast<std::size_t>(unmeasured.front());
  const std::vector<Node>& pool = survey.pools.begin()->second;
  fault.witnesses = {pool[0], pool[1]};
  fault.message = "no trial showed whether rail " + fold_numbers(unmeasured) + " is sound";
  fault.remedy = "Test two healthy nodes on each such rail alone.";
}

Switch leaf_at(const Layout& layout, std::size_t leaf) {
  return leaf < layout.switches.size() ? layout.switches[leaf] : Switch{"the switch", {}, {}, {}};
}

// The rails that explain a failing leaf: none unless each of the others is sound, or is slow in the whole fleet.
std::vector<std::size_t> slow_rails(const Survey& survey, const Survey& fleet) {
  std::vector<std::size_t> slow;
  bool any_sound = false;
  for (std::size_t rail = 0; rail < survey.rails.size(); ++rail) {
    any_sound = any_sound || survey.sound(rail);
    if (survey.sound(rail)) continue;
    if (!survey.rails[rail].twice_below(survey.slow_below_gbs)) return {};
    const std::optional<double> usual = fleet.rails[rail].best_gbs;
    const bool as_elsewhere = !usual || survey.rails[rail].reaches(*usual * (1 - least_margin));
    if (!fleet.proven_slow(rail) || !as_elsewhere) slow.push_back(rail);
  }
  if (!any_sound) slow.clear();
  return slow;
}

SwitchFault leaf_fault(const Evidence& evidence, std::size_t leaf) {
  const std::string name = leaf_at(evidence.layout, leaf).name;
  const auto is_under = [&](Node node) { return evidence.field.members[node].leaf == leaf; };
  SwitchFault fault;
  if (!evidence.layout.switches.empty()) fault.switches = {name};
  std::vector<double> figures;
  for (const Reading& reading : evidence.readings) {
    if (reading.trial.purpose != TrialPurpose::node || !std::ranges::all_of(reading.trial.nodes, is_under)) continue;
    if (reading.ending != TrialOutcome::unsure) fault.witnesses = reading.trial.nodes;
    if (reading.ending == TrialOutcome::measured) figures.push_back(reading.busbw_gbs);
  }
  if (!figures.empty()) fault.busbw_gbs = median(figures);
  fault.message = "every node under " + name + " falls short: its pairs " + outcome(fault.busbw_gbs);
  if (evidence.classes.level) {
    fault.expected_gbs = evidence.classes.level->typical_gbs;
    fault.message += ", where a sound pair reaches " + in_gbs(*fault.expected_gbs);
  }
  fault.remedy = "Check the log, port speeds and settings of " + name + ", and what else its nodes share.";
  return fault;
}

}  // namespace

void plan_rails(const Evidence& evidence, Booking& booking) {
  const Surveys surveys = take_surveys(evidence);
  plan_survey(surveys.fleet, booking);
  for (const auto& [leaf, survey] : surveys.leaves) plan_survey(survey, booking);
}

void judge_rails(const Evidence& evidence, Faults& faults) {
  const Surveys surveys = take_surveys(evidence);
  for (const auto& [leaf, survey] : surveys.leaves) {
    const std::vector<std::size_t> slow = slow_rails(survey, surveys.fleet);
    if (slow.empty()) faults.push_back(leaf_fault(evidence, leaf));
    for (const std::size_t rail : slow) {
      const Switch whole = leaf_at(evidence.layout, leaf);
      const std::string& name = whole.rails.size() == evidence.field.rails ? whole.rails[rail] : whole.name;
      SwitchFault& fault = faults.emplace_back(rail_fault(survey, rail, " under " + name));
      if (!evidence.layout.switches.empty()) fault.switches = {name};
      if (fault.certain) fault.remedy = "Check the log of " + name + ", and its ports and cables on that rail.";
    }
  }
  judge_fleet(surveys.fleet, faults);
}

}  // namespace fabricgate::workflow::search
