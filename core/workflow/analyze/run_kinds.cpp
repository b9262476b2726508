#include "workflow/analyze/run_kinds.hpp"

#include <cmath>
#include <cstring>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/incidents.hpp"

namespace fabricgate::workflow {
namespace {

// A smaller buffer measures latency, which depends on the number of switches between the hosts.
constexpr std::uint64_t least_compared_bytes = 1U << 20U;
// An old table's collective is inferred from its figures, and below this they have too few digits for that.
constexpr double too_slow_to_infer_gbs = 0.4;

using Traits = std::map<std::string, std::string>;  // each value is worded for a kind's label

struct KindKey {
  Traits test;      // what was asked for
  Traits settings;  // what the processes logged as they started
  Traits outcome;   // what a run that broke off may not show
  bool operator<(const KindKey& other) const {
    return std::tie(test, settings, outcome) < std::tie(other.test, other.settings, other.outcome);
  }
};
using RunsByKey = std::map<KindKey, std::vector<const LoggedRun*>>;

bool is_about_speed(const std::string& id) {
  return id.starts_with("speed.") || id == "baseline.regression"_id || id == "path.slow"_id;
}

TrialOutcome ending_of(const Judgement& run) {
  const auto is_failure = [](const Finding& finding) {
    return finding.severity == Severity::error && !is_about_speed(finding.id);
  };
  if (std::ranges::any_of(run.findings, is_failure)) return TrialOutcome::failed;
  const bool has_figure = run.check.completed && run.check.busbw_gbs && std::isfinite(*run.check.busbw_gbs);
  const bool trusted = !run.lacks_evidence || run.first_doubt == "speed.below-floor"_id;
  return has_figure && trusted ? TrialOutcome::measured : TrialOutcome::unsure;
}

Hosts hosts_of(const Judgement& run, const Placement* placement) {
  std::set<std::string> names;
  if (placement != nullptr) {
    for (const auto& [host, ranks] : placement->ranks_by_host) names.insert(host);
  }
  for (const Finding& finding : run.findings) {
    if (names.empty() && finding.severity == Severity::error && finding.node) names.insert(*finding.node);
  }
  Hosts hosts(names.begin(), names.end());
  std::ranges::sort(hosts, is_earlier_host);
  return hosts;
}

Traits test_of(const LoggedRun& run) {
  const CheckResult& check = run.judgement->check;
  std::set<int> ranks;
  for (const auto& [host, count] : run.placement->ranks_by_host) ranks.insert(count);
  const std::string fewest = ranks.size() > 1 ? std::to_string(*ranks.begin()) + " to " : "";
  Traits test{{"engine", std::string(name_of(check.engine)) + " engine"},
              {"hosts", counted(run.hosts.size(), "host")},
              {"ranks", fewest + counted(*ranks.rbegin(), "rank") + " a host"},
              {"rails", check.cross_rail ? "cross-rail" : "not cross-rail"},
              {"split", "groups of " + counted(run.placement->ranks_in_group, "rank")}};
  if (run.placement->ranks_in_group == check.ranks) test["split"] = "not split";
  if (check.collective) test["collective"] = *check.collective;
  if (check.setup.contains("GPU")) test["GPU"] = check.setup.at("GPU");
  return test;
}

// A collective rounds its size down, to split it evenly among the ranks.
std::uint64_t nominal_size(std::uint64_t bytes) {
  constexpr std::uint64_t mib = 1U << 20U;
  return bytes < mib ? bytes : ((bytes - 1) / mib + 1) * mib;
}

KindKey key_of(const LoggedRun& run) {
  const CheckResult& check = run.judgement->check;
  KindKey key{.test = test_of(run), .outcome = {{"check", check.name}, {"transport", check.transport.observed}}};
  if (check.transport.observed == "unknown") key.outcome["transport"] = "transport not shown";
  if (check.gated_bytes) key.outcome["size"] = format_size(nominal_size(*check.gated_bytes));
  // NCCL logs a choice of NICs as a setting, and the host engine does not.
  if (check.engine == Engine::host) key.outcome["NICs"] = counted(run.placement->most_nics, "NIC");
  for (const auto& [name, value] : check.setup) {
    // A host whose driver makes it slow is faulty. Files and addresses differ from job to job.
    if (name == "GPU" || name == "CUDA driver" || name.ends_with("_FILE") || name.ends_with("_ADDR")) continue;
    key.settings[name] = name == "library" ? value : name + "=" + value;
  }
  return key;
}

// The largest kind that a run may be of, if its log shows only part of its key. Null if there is none.
std::vector<const LoggedRun*>* likeliest_kind(const LoggedRun& run, const KindKey& own, RunsByKey& kinds) {
  if (const auto same = kinds.find(own); same != kinds.end()) return &same->second;
  std::vector<const LoggedRun*>* largest = nullptr;
  for (auto& [key, runs] : kinds) {
    const bool fits = std::ranges::includes(key.test, own.test) && std::ranges::includes(key.settings, own.settings) &&
                      (run.ending != TrialOutcome::measured || key.outcome == own.outcome);
    if (fits && (largest == nullptr || runs.size() > largest->size())) largest = &runs;
  }
  return largest;
}

RunsByKey group_by_key(const std::vector<LoggedRun>& runs) {
  RunsByKey kinds;
  std::vector<const LoggedRun*> partly_shown;
  for (const LoggedRun& run : runs) {
    if (run.placement == nullptr || !run.placement->lists_all_ranks) continue;
    const CheckResult& check = run.judgement->check;
    const bool measured = run.ending == TrialOutcome::measured;
    if (measured && check.bytes < least_compared_bytes) continue;
    if (measured && check.collective) {
      kinds[key_of(run)].push_back(&run);
    } else if (!measured || check.busbw_gbs < too_slow_to_infer_gbs) {
      partly_shown.push_back(&run);
    }
  }
  RunsByKey unmatched;
  for (const LoggedRun* run : partly_shown) {
    const KindKey key = key_of(*run);
    if (auto* kind = likeliest_kind(*run, key, kinds)) {
      kind->push_back(run);
    } else if (run->ending != TrialOutcome::measured) {
      unmatched[key].push_back(run);
    }
  }
  kinds.merge(unmatched);
  return kinds;
}

// `runs` starts with a run that shows the whole key.
RunKind kind_of(std::vector<const LoggedRun*> runs) {
  const CheckResult& check = runs.front()->judgement->check;
  RunKind kind{.label = check.name,
               .method = {.check = check.name,
                          .fabric = check.fabric.value_or(""),
                          .bytes = nominal_size(check.gated_bytes.value_or(0)),
                          .ranks_per_node = runs.front()->placement->ranks_by_host.begin()->second,
                          .floor_gbs = check.floor_gbs,
                          .gpudirect = check.transport.gdr_share > 0,
                          .cross_rail = check.cross_rail}};
  std::ranges::stable_sort(runs, [](const LoggedRun* one, const LoggedRun* other) {
    return std::ranges::lexicographical_compare(one->hosts, other->hosts, is_earlier_host);
  });
  for (std::size_t index = 0; index < runs.size(); ++index) {
    if (index == 0 || runs[index]->hosts != runs[index - 1]->hosts) ++kind.host_sets;
  }
  kind.runs = std::move(runs);
  return kind;
}

std::string differences(const KindKey& key, const KindKey& from) {
  std::vector<std::string> words;
  for (const auto part : {&KindKey::test, &KindKey::outcome, &KindKey::settings}) {
    for (const auto& [name, text] : key.*part) {
      if (!(from.*part).contains(name) || (from.*part).at(name) != text) words.push_back(text);
    }
    for (const auto& [name, text] : from.*part) {
      if (!(key.*part).contains(name)) words.push_back(name + " not shown");
    }
  }
  return join(words);
}

}  // namespace

bool is_earlier_host(const std::string& one, const std::string& other) {
  const int order = strverscmp(one.c_str(), other.c_str());
  return order != 0 ? order < 0 : one < other;
}

bool LoggedRun::reports(std::string_view id) const {
  return std::ranges::count(judgement->findings, id, &Finding::id) != 0;
}

bool LoggedRun::points_at_hosts() const {
  constexpr std::array of_hosts{"benchmark.cuda-failure",
                                "gdr.*",
                                "gpu.*",
                                "job.out-of-memory",
                                "nic.*",
                                "nvlink.*",
                                "process.*",
                                "shm.*",
                                "transport.*"};
  return std::ranges::any_of(judgement->findings, [&](const Finding& finding) {
    const auto fits = [&](const char* pattern) { return matches(pattern, finding.id); };
    return is_wrong_sum_or_crash(finding) || (is_error(finding) && std::ranges::any_of(of_hosts, fits));
  });
}

std::string LoggedRun::reason() const {
  const auto worst = std::ranges::min_element(judgement->findings, {}, [&](const Finding& finding) {
    return std::tuple(finding.severity, finding.id != judgement->first_doubt, !finding.node);
  });
  if (worst == judgement->findings.end()) return "the run gave no figure";
  return (worst->node ? *worst->node + ": " : "") + worst->message;
}

std::vector<LoggedRun> logged_runs(const Analysis& analysis) {
  std::vector<LoggedRun> runs;
  runs.reserve(analysis.runs.size());
  for (const Judgement& run : analysis.runs) {
    const std::size_t index = runs.size();
    const Placement* placement = index < analysis.placements.size() ? &analysis.placements[index] : nullptr;
    runs.push_back({.judgement = &run,
                    .placement = placement,
                    .check = static_cast<int>(index),
                    .hosts = hosts_of(run, placement),
                    .ending = ending_of(run),
                    .passed = run.check.completed && !run.lacks_evidence && !run.has_error()});
  }
  return runs;
}

std::vector<RunKind> sort_into_kinds(const std::vector<LoggedRun>& runs) {
  std::vector<std::pair<KindKey, RunKind>> keyed;
  for (auto& [key, members] : group_by_key(runs)) keyed.emplace_back(key, kind_of(std::move(members)));
  std::ranges::stable_sort(keyed, std::greater(), [](const auto& entry) {
    const RunKind& kind = entry.second;
    return std::tuple(kind.hosts_in_run() == 2 && kind.host_sets > 1, kind.host_sets, kind.method.bytes);
  });
  std::vector<RunKind> kinds;
  std::map<std::string, const KindKey*> first_of_name;
  std::map<Traits, std::set<std::string>> hosts_by_test;
  for (auto& [key, kind] : keyed) {
    if (const auto [first, is_new] = first_of_name.try_emplace(kind.label, &key); !is_new)
      kind.label += " (" + differences(key, *first->second) + ")";
    std::set<std::string> hosts;
    for (const LoggedRun* run : kind.runs) hosts.insert(run->hosts.begin(), run->hosts.end());
    std::set<std::string>& usual = hosts_by_test[key.test];
    kind.is_variant = std::ranges::any_of(hosts, [&](const std::string& host) { return usual.contains(host); });
    if (!kind.is_variant) usual.merge(hosts);
    kinds.push_back(std::move(kind));
  }
  return kinds;
}

}  // namespace fabricgate::workflow
