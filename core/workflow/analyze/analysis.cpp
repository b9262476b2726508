#include "workflow/analyze/analysis.hpp"

#include <filesystem>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/log_files.hpp"
#include "model/stored/document.hpp"
#include "model/stored/stored.hpp"
#include "workflow/analyze/criteria.hpp"
#include "workflow/runner/plugin_benchmark.hpp"

namespace fabricgate::workflow {
namespace {

std::optional<std::string> only_host(const judge::Run& run) {
  return run.table && run.evidence.hosts == 1 && !run.host_of_rank.empty()
             ? std::optional(run.host_of_rank.begin()->second)
             : std::nullopt;
}

// Detects runs that never left their host. A benchmark that was built without MPI runs separately on each host, and
// would pass without using the network.
void flag_independent_runs(const std::vector<judge::Run>& runs, std::vector<Judgement>& judgements) {
  std::map<std::string, std::vector<std::size_t>> by_source;
  for (std::size_t index = 0; index < runs.size(); ++index) by_source[runs[index].source].push_back(index);
  for (const auto& [source, members] : by_source) {
    std::set<std::string> hosts;
    bool overlap = false;
    bool spanned_hosts = false;
    for (const std::size_t index : members) {
      if (const auto host = only_host(runs[index])) hosts.insert(*host);
      overlap = overlap || !judgements[index].check.completed;
      spanned_hosts = spanned_hosts || runs[index].evidence.hosts > 1;
    }
    if (hosts.size() < 2 || spanned_hosts) continue;
    const Finding finding{.id = "run.independent"_id,
                          .message = fold_hosts({hosts.begin(), hosts.end()}) +
                                     " each ran alone, with a rank 0 of its own, so "
                                     "nothing crossed the network; the benchmark was probably built without MPI"};
    for (const std::size_t index : members) {
      Judgement& judgement = judgements[index];
      // The runs' tables are interleaved, which makes rows seem missing. Drop the findings about missing rows.
      std::erase_if(judgement.findings, [](const Finding& other) {
        return other.id == "run.incomplete"_id || other.id == "size.missing"_id;
      });
      if (overlap) judgement.findings.push_back(finding);
      if (!overlap) judgement.doubt(finding);
    }
  }
}

void note_missing_checks(const plan::Request& request, Analysis& analysis) {
  std::vector<std::string> missing;
  for (const Check* check : request.checks) {
    const auto is_it = [&](const Judgement& run) { return run.check.name == check->name; };
    if (std::ranges::none_of(analysis.runs, is_it)) missing.push_back(check->name);
  }
  if (missing.empty() || analysis.runs.empty()) return;
  analysis.findings.push_back(
      {.id = "check.not-in-input"_id,
       .severity = Severity::warning,
       .message = "no run in the input is one of " + join(missing) + ", so those checks were not judged"});
  if (missing.size() == request.checks.size()) analysis.lacks_evidence = true;
}

void note_files_without_runs(const judge::LogFiles& files, Analysis& analysis) {
  for (const judge::LogFiles::UnusableFile& unusable : files.unusable) {
    Finding finding = unusable.finding;
    const bool named = unusable.named;
    if (!named && !analysis.runs.empty()) finding.severity = Severity::info;
    analysis.findings.push_back(finding);
    analysis.lacks_evidence = analysis.lacks_evidence || named;
  }
}

// Reads one check of a saved result. If it was inconclusive only for lack of a floor, a baseline may still pass it.
Judgement reopen(const Result& result, std::size_t index, const std::string& path) {
  Judgement judgement{.check = result.checks[index]};
  judgement.check.source = path;
  bool lacked_floor = false;
  for (const Finding& finding : result.findings) {
    if (finding.check != static_cast<int>(index)) continue;
    lacked_floor = lacked_floor || finding.id == "speed.not-judged"_id;
    if (finding.id != "speed.not-judged"_id) judgement.findings.push_back(finding);
  }
  const bool warned = std::ranges::count(judgement.findings, Severity::warning, &Finding::severity) != 0;
  judgement.lacks_evidence = judgement.check.verdict != Verdict::pass && (!lacked_floor || warned);
  return judgement;
}

}  // namespace

Result Analysis::result() const {
  Result result;
  for (const Judgement& run : runs) result.add(run);
  std::vector<Finding> notes = findings;
  if (runs.empty()) {
    result.checks.push_back({.name = default_nccl_check().name, .verdict = Verdict::error});
    result.record(Verdict::error);
    for (Finding& note : notes) note.severity = note.id.starts_with("input.") ? Severity::error : note.severity;
  }
  result.add(notes);
  if (lacks_evidence) result.record(Verdict::inconclusive);
  return result;
}

Analysis analyze(const std::vector<std::string>& paths, const plan::Request& request, const judge::Judge& judge,
                 bool prove_observed) {
  std::vector<Judgement> benchmarks;
  const judge::LogFiles files =
      judge::read_log_files(paths, judge.watched(), [&](const std::string& source, const std::string& text) {
        const std::vector<Judgement> found = examine_output(text, source, request);
        benchmarks.insert(benchmarks.end(), found.begin(), found.end());
        return !found.empty();
      });
  Analysis analysis;
  for (const judge::Run& run : files.runs) analysis.runs.push_back(examine_log(run, request, judge, prove_observed));
  flag_independent_runs(files.runs, analysis.runs);
  std::ranges::move(benchmarks, std::back_inserter(analysis.runs));
  note_files_without_runs(files, analysis);
  note_missing_checks(request, analysis);
  // A plugin's benchmark tests only its own fabric, so --fabric and --check must agree if either names one.
  const config::Plugin* chosen = request.choices.overall().plugin;
  if ((chosen != nullptr && chosen->description().benchmark) ||
      std::ranges::count(request.checks, Engine::plugin, &Check::engine) != 0)
    std::ranges::move(plan::find_unused_choice(request), std::back_inserter(analysis.findings));
  return analysis;
}

Analysis analyze_saved(const std::vector<std::string>& paths, const plan::Request& request, const judge::Judge& judge) {
  Analysis all;
  for (const std::string& path : paths) {
    const std::string file = is_result_file(path + "/result.json") ? path + "/result.json" : path;
    if (!is_result_file(file)) {
      Analysis one = analyze({path}, request, judge, true);
      std::ranges::move(one.runs, std::back_inserter(all.runs));
      std::ranges::move(one.findings, std::back_inserter(all.findings));
      all.lacks_evidence = all.lacks_evidence || one.lacks_evidence || one.runs.empty();
      continue;
    }
    const Result result = read_saved_result(file).result;
    for (std::size_t index = 0; index < result.checks.size(); ++index) {
      Judgement& run = all.runs.emplace_back(reopen(result, index, file));
      if (!request.baseline || run.check.rows.empty()) continue;
      judge::compare_with_baseline(judge::matching_check(*request.baseline, run.check.name, judge::shape_of(run.check)),
                                   run);
      run.lacks_evidence = run.lacks_evidence || run.check.transport.observed == "unknown";
    }
    if (result.checks.empty())
      all.runs.push_back({.check = {.name = default_nccl_check().name, .source = file}, .findings = result.findings});
  }
  return all;
}

}  // namespace fabricgate::workflow
