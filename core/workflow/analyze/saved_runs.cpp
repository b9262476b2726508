#include "workflow/analyze/saved_runs.hpp"

#include "base/finding_id.hpp"
#include "judge/host/host.hpp"
#include "model/stored/document.hpp"
#include "model/stored/stored.hpp"
#include "workflow/analyze/accepted_runs.hpp"

namespace fabricgate::workflow {
namespace {

bool is_missing_floor(const Finding& finding) {
  return finding.id == "speed.not-judged"_id;
}

// Whether these findings make a verdict inconclusive only for lack of a floor, which a baseline can supply.
bool lacked_only_a_floor(const std::vector<Finding>& findings) {
  const auto matters = [](const Finding& finding) { return finding.severity != Severity::info; };
  const auto is_other = [&](const Finding& finding) { return matters(finding) && !is_missing_floor(finding); };
  return std::ranges::any_of(findings, matters) && std::ranges::none_of(findings, is_other);
}

void compare_saved(const Baseline& baseline, Judgement& run) {
  CheckResult& check = run.check;
  const judge::BaselineMatch match = judge::match_baseline(baseline, check.name, judge::shape_of(check));
  // The run may have been compared with a baseline before.
  std::erase_if(run.findings, [](const Finding& finding) { return finding.id == "baseline.entry"_id; });
  const bool had_error = run.has_error();
  judge::compare_with_baseline(match, run);
  if (!had_error) judge::excuse_cpu_bound(run);
  run.lacks_evidence = run.lacks_evidence || check.transport.observed == "unknown";
  Floors floors;
  add_baseline_floors(match.entry, floors);
  const auto floor = floors.baseline.find(check.bytes.value_or(0));
  if (check.floor_gbs || floor == floors.baseline.end()) return;
  check.floor = floor->second;
  check.floor_gbs = floor->second.gbs;
}

void add_saved_checks(const std::string& file, const Result& result, const plan::Request& request, Analysis& all) {
  std::vector<Judgement> runs;
  runs.reserve(result.checks.size());
  for (const CheckResult& check : result.checks) runs.push_back({.check = check});
  for (const Finding& finding : result.findings) {
    const auto index = static_cast<std::size_t>(finding.check.value_or(-1));
    (index < runs.size() ? runs[index].findings : all.findings).push_back(finding);
  }
  if (runs.empty()) runs.push_back({.check = {.name = default_nccl_check().name}});
  for (Judgement& run : runs) {
    run.check.source = file;
    run.lacks_evidence = run.check.verdict != Verdict::pass && !lacked_only_a_floor(run.findings);
    std::erase_if(run.findings, is_missing_floor);
    if (request.baseline && !run.check.rows.empty()) compare_saved(*request.baseline, run);
    all.runs.push_back(std::move(run));
  }
}

Judgement no_speed_in(const std::string& message) {
  Judgement judgement{.check = {.name = default_nccl_check().name}};
  judgement.doubt({.id = "baseline.no-speed"_id, .message = message});
  return judgement;
}

void add_acceptance(const std::string& file, const Document& document, const Baseline& baseline, Analysis& all) {
  std::vector<Judgement> runs = runs_in_acceptance(document, baseline);
  for (Judgement& run : runs) compare_saved(baseline, run);
  if (runs.empty())
    runs = {no_speed_in("no measurement in " + file + " has the fabric, ranks and size of a figure in the baseline")};
  for (Judgement& run : runs) {
    run.check.source = file;
    all.runs.push_back(std::move(run));
  }
}

// A saved verdict stands, unless a missing floor was its only reason.
void keep_saved_verdict(const std::string& file, const Result& result, Analysis& all) {
  if (result.verdict == Verdict::pass ||
      (result.verdict == Verdict::inconclusive && lacked_only_a_floor(result.findings)))
    return;
  const Verdict kept = std::min(result.verdict, Verdict::fail);
  all.at_best = std::max(all.at_best, kept);
  const auto reason = std::ranges::min_element(result.findings, {}, &Finding::severity);
  all.findings.insert(all.findings.begin(),
                      {.id = "baseline.saved-verdict"_id,
                       .severity = kept == Verdict::fail ? Severity::error : Severity::warning,
                       .message = file + " has the verdict " + std::string(name_of(result.verdict)) +
                                  (reason == result.findings.end()
                                       ? ""
                                       : ": " + (reason->node ? *reason->node + ": " : "") + reason->message)});
}

// Returns the nodes that the result describes, if they can be compared with the baseline's.
std::vector<NodeInventory> add_saved_result(const std::string& file, const plan::Request& request, Analysis& all) {
  const Document document = read_saved_result(file);
  std::vector<NodeInventory> nodes;
  if (request.baseline && document.acceptance) {
    nodes = document.acceptance->inventory;
    add_acceptance(file, document, *request.baseline, all);
  } else if (request.baseline && judge::is_of_cluster(*request.baseline) && document.readiness &&
             !document.readiness->inventory.empty()) {
    nodes = document.readiness->inventory;
  } else {
    add_saved_checks(file, document.result, request, all);
  }
  keep_saved_verdict(file, document.result, all);
  return nodes;
}

// A recipe's other checks may be in other paths, so it is enough that this one has a run of any of them.
void add_logs(const std::string& path, const plan::Request& request, const judge::Judge& judge, Analysis& all) {
  Analysis one = analyze({path}, request, judge, true);
  const bool has_no_requested_run = !one.missing.empty() && one.missing.size() == request.checks.size();
  if (has_no_requested_run) one.findings.push_back(one.missing.front().findings.front());
  if (has_no_requested_run || one.runs.empty()) one.at_best = std::max(one.at_best, Verdict::inconclusive);
  all.at_best = std::max(all.at_best, one.at_best);
  std::ranges::move(one.runs, std::back_inserter(all.runs));
  std::ranges::move(one.findings, std::back_inserter(all.findings));
}

}  // namespace

Analysis analyze_saved(const std::vector<std::string>& paths, const plan::Request& request, const judge::Judge& judge) {
  Analysis all;
  std::vector<NodeInventory> nodes;
  for (const std::string& path : paths) {
    const std::string file = is_result_file(path + "/result.json") ? path + "/result.json" : path;
    if (is_result_file(file)) {
      std::ranges::move(add_saved_result(file, request, all), std::back_inserter(nodes));
    } else {
      add_logs(path, request, judge, all);
    }
  }
  if (nodes.empty()) return all;
  std::ranges::move(judge::compare_nodes(*request.baseline, nodes), std::back_inserter(all.findings));
  if (all.runs.empty()) all.runs = {no_speed_in("only the nodes were compared, because the input has no measured run")};
  return all;
}

}  // namespace fabricgate::workflow
