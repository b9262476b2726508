#include <cmath>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "judge/host/host.hpp"
#include "judge/host/path_words.hpp"

namespace fabricgate::judge {
namespace {

// These are shares of the typical path's speed. Two healthy paths that share a link between switches reach a half each.
constexpr double explains_a_failure = 0.7;
constexpr double worth_a_warning = 0.4;
constexpr double fails_by_itself = 0.1;

void record_paths(std::span<const MeshPath> bad, const PathTable& table, TimedPaths& timed) {
  for (const MeshPath& path : bad.first(std::min(bad.size(), TimedPaths::most_bad - timed.bad.size()))) {
    timed.bad.push_back({.from = std::string(path.from.host),
                         .from_nic = table.nic_at(path.from),
                         .to = std::string(path.to.host),
                         .to_nic = table.nic_at(path.to),
                         .gbs = path.gbs});
  }
}

// Removes the paths between two rails that are dead for every pair of hosts. Returns whether there were any.
bool remove_isolated_rails(std::vector<MeshPath>& dead, int hosts) {
  std::map<std::pair<int, int>, int> between_hosts;
  for (const MeshPath& path : dead) {
    if (path.from.rail != path.to.rail && path.from.host != path.to.host)
      ++between_hosts[{path.from.rail, path.to.rail}];
  }
  const auto is_isolated = [&](const MeshPath& path) {
    const auto found = between_hosts.find({path.from.rail, path.to.rail});
    return found != between_hosts.end() && found->second == hosts * (hosts - 1);
  };
  return std::erase_if(dead, is_isolated) != 0;
}

// Takes out the ranks' own errors, which only say that they could not go on.
std::vector<std::string> take_symptoms(Judgement& judgement) {
  const auto is_symptom = [](const Finding& finding) {
    return !finding.node && (finding.id == "rank.peer-lost"_id || finding.id == "rank.hang"_id);
  };
  std::vector<std::string> symptoms;
  for (const Finding& finding : judgement.findings) {
    if (is_symptom(finding)) std::ranges::copy(finding.consequences, std::back_inserter(symptoms));
  }
  std::erase_if(judgement.findings, is_symptom);
  return symptoms;
}

void judge_dead(std::vector<MeshPath> dead, const PathTable& table, int hosts, Judgement& judgement) {
  const std::vector<std::string> symptoms = take_symptoms(judgement);
  // A path that carried data and then died was not cut by design.
  if (!table.connected && remove_isolated_rails(dead, hosts)) {
    judgement.doubt({.id = "rails.isolated"_id,
                     .message = "some rails cannot reach each other on any node, as in a fabric whose rails are "
                                "isolated by design, so the paths between them were not tested"});
  }
  if (dead.empty()) return judgement.check.paths.reset();
  Finding finding{.id = "path.dead"_id,
                  .message = "no data got through on " + counted(dead.size(), "path"),
                  .consequences = symptoms};
  locate(dead, table, hosts, finding);
  record_paths(dead, table, *judgement.check.paths);
  judgement.findings.push_back(finding);
}

// The speed of each NIC's best path, in the direction in which the NIC is the `end`. Slowest first.
std::vector<double> best_of_each_nic(std::span<const MeshPath> paths, PathEnd MeshPath::* end) {
  std::map<PathEnd, double> best;
  for (const MeshPath& path : paths) best[path.*end] = std::max(best[path.*end], path.gbs);
  std::vector<double> speeds;
  speeds.reserve(best.size());
  for (const auto& [nic, gbs] : best) speeds.push_back(gbs);
  std::ranges::sort(speeds);
  return speeds;
}

// Most paths may cross one slow link, so go by each NIC's best path: what half of the NICs reach on theirs.
double typical_gbs(std::span<const MeshPath> paths) {
  const std::vector<double> speeds = best_of_each_nic(paths, &MeshPath::to);
  return speeds[speeds.size() / 2];
}

// Whether one NIC is slow in sending to every other host, or in receiving from them. Congestion seldom does that.
bool has_slow_nic(std::span<const MeshPath> paths, double typical) {
  std::set<std::string_view> hosts;
  for (const MeshPath& path : paths) hosts.insert(path.to.host);
  if (hosts.size() < 3) return false;
  return std::min(best_of_each_nic(paths, &MeshPath::from).front(), best_of_each_nic(paths, &MeshPath::to).front()) <
         typical * explains_a_failure;
}

std::span<const MeshPath> slower_than(std::span<const MeshPath> paths, double gbs) {
  return {paths.begin(), std::ranges::lower_bound(paths, gbs, {}, &MeshPath::gbs)};
}

std::string speeds_of(std::span<const MeshPath> paths) {
  const std::string slowest = format_figure(paths.front().gbs);
  const std::string fastest = format_figure(paths.back().gbs);
  return slowest == fastest ? slowest : slowest + " to " + fastest;
}

// `paths` are those whose speed is evidence about the network, slowest first.
void judge_slow(std::span<const MeshPath> paths, const PathTable& table, int hosts, Judgement& judgement) {
  TimedPaths& timed = *judgement.check.paths;
  // Paths that a busy CPU slowed must not lower the speed that these are compared with.
  const double typical = timed.typical_gbs.emplace(std::max(*timed.typical_gbs, typical_gbs(paths)));
  const double worst = paths.front().gbs;
  const auto too_slow = std::ranges::find_if(judgement.findings, is_too_slow);
  const bool missed_floor = too_slow != judgement.findings.end();
  if (worst >= typical * (missed_floor || has_slow_nic(paths, typical) ? explains_a_failure : worth_a_warning)) return;
  // Healthy paths vary too, so look for a common cause only among those that are like the worst one. Paths that share a
  // link split it unevenly.
  constexpr double uneven_split = 4;
  const double like_the_worst =
      std::min(typical * explains_a_failure, std::max(worst * uneven_split, std::sqrt(worst * typical)));
  const std::span slowest = slower_than(paths, like_the_worst);
  const std::span slow = slower_than(paths, std::max(like_the_worst, typical * worth_a_warning));
  const bool met_floor = judgement.check.floor && judgement.check.busbw_gbs >= judgement.check.floor->gbs;
  const bool fails = missed_floor || (!met_floor && worst < typical * fails_by_itself);
  Finding finding{
      .id = "path.slow"_id,
      .severity = fails ? Severity::error : Severity::warning,
      .message = fmt::format("{} of {} reached only {} GB/s, where {} GB/s is typical", slowest.size(),
                             counted(table.paths.size(), "path"), speeds_of(slowest), format_figure(typical))};
  locate(slowest, table, hosts, finding);
  if (const std::span others = slow.subspan(slowest.size()); !others.empty())
    finding.message += fmt::format(". {} reached {} GB/s", counted(others.size(), "more path"), speeds_of(others));
  record_paths(slow, table, timed);
  judgement.findings.insert(too_slow, finding);
}

}  // namespace

void judge_paths(const Run& run, const std::set<std::string>& cpu_bound, Judgement& judgement) {
  const PathTable table = read_paths(run);
  if (table.paths.empty()) return;
  const int hosts = run.evidence.hosts.value_or(0);
  const auto first_alive = std::ranges::upper_bound(table.paths, 0.0, {}, &MeshPath::gbs);
  // A mesh that could not connect reports only its dead paths.
  const int rails = static_cast<int>(table.nics.size()) / std::max(hosts, 1);
  const int tried = hosts * (hosts - 1) * rails * (run.heading.cross_rail ? rails : 1);
  TimedPaths& timed =
      judgement.check.paths.emplace(TimedPaths{.count = std::max(static_cast<int>(table.paths.size()), tried)});
  std::vector alive(first_alive, table.paths.end());
  if (!alive.empty()) timed.typical_gbs = typical_gbs(alive);
  timed.cpu_bound = static_cast<int>(std::erase_if(alive, [&](const MeshPath& path) {
    return cpu_bound.contains(std::string(path.from.host)) || cpu_bound.contains(std::string(path.to.host));
  }));
  if (first_alive != table.paths.begin()) judge_dead({table.paths.begin(), first_alive}, table, hosts, judgement);
  if (!alive.empty() && judgement.check.paths) judge_slow(alive, table, hosts, judgement);
}

}  // namespace fabricgate::judge
