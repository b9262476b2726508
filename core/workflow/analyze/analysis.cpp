#include "workflow/analyze/analysis.hpp"

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/collective.hpp"
#include "judge/logs/log_files.hpp"
#include "workflow/analyze/criteria.hpp"
#include "workflow/analyze/hung_jobs.hpp"
#include "workflow/runner/plugin_benchmark.hpp"

namespace fabricgate::workflow {
namespace {

std::optional<std::string> only_host(const judge::Run& run) {
  return run.table && run.evidence.hosts == 1 && !run.host_of_rank.empty()
             ? std::optional(run.host_of_rank.begin()->second)
             : std::nullopt;
}

bool spans_hosts(const judge::Run& run) {
  return run.evidence.hosts > 1;
}

Placement placement_of(const judge::Run& run) {
  Placement placement{.ranks_by_host = judge::ranks_by_host(run)};
  placement.ranks_in_group = run.table ? judge::group_size(*run.table) : 0;
  placement.lists_all_ranks = placement.ranks_in_group != 0 && run.evidence.ranks == std::ssize(run.host_of_rank);
  for (const auto& [host, nics] : run.devices_of_host) placement.most_nics = std::max(placement.most_nics, nics.size());
  return placement;
}

// Detects runs that never left their host. A benchmark that was built without MPI runs separately on each host, and
// would pass without using the network.
void flag_independent_runs(const std::vector<judge::Run>& runs, std::vector<Judgement>& judgements) {
  std::map<std::string, std::vector<std::size_t>> by_source;
  for (std::size_t index = 0; index < runs.size(); ++index) by_source[runs[index].source].push_back(index);
  for (const auto& [source, all] : by_source) {
    // A script may test each host alone before it tests them together.
    std::set<std::string> joined;
    for (const std::size_t index : all) {
      if (!spans_hosts(runs[index])) continue;
      for (const auto& [rank, host] : runs[index].host_of_rank) joined.insert(host);
    }
    std::vector<std::size_t> members;
    std::set<std::string> hosts;
    bool overlap = false;
    for (const std::size_t index : all) {
      const auto host = only_host(runs[index]);
      if (spans_hosts(runs[index]) || (host && joined.contains(*host))) continue;
      members.push_back(index);
      if (host) hosts.insert(*host);
      overlap = overlap || !judgements[index].check.completed;
    }
    if (hosts.size() < 2) continue;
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

// Each run is judged by the one check that fits it best. But a check that accepts any fabric is also met by a run of
// another check, if that run would pass it.
std::optional<Judgement> pass_with_any_run(const Check& check, const std::vector<judge::Run>& runs,
                                           plan::Request request, const judge::Judge& judge) {
  if (check.proves != Check::Proves::no_fallback) return std::nullopt;
  request.checks = {&check};
  for (const judge::Run& run : runs) {
    Judgement judgement = examine_log(run, request, judge, false);
    if (judgement.check.name == check.name && !judgement.has_error() && !judgement.lacks_evidence) return judgement;
  }
  return std::nullopt;
}

void add_missing_checks(const std::vector<judge::Run>& runs, const plan::Request& request, const judge::Judge& judge,
                        Analysis& analysis) {
  if (analysis.runs.empty()) return;
  for (const Check* check : request.checks) {
    if (std::ranges::any_of(analysis.runs, [&](const Judgement& run) { return run.check.name == check->name; }))
      continue;
    if (auto passed = pass_with_any_run(*check, runs, request, judge)) {
      analysis.runs.push_back(std::move(*passed));
      continue;
    }
    const bool has_its_collective = std::ranges::any_of(runs, [&](const judge::Run& run) {
      return judge::collective_of(run).value_or(check->collective) == check->collective;
    });
    analysis.missing.push_back({.check = {.name = check->name, .engine = check->engine}});
    analysis.missing.back().doubt(
        {.id = "check.not-in-input"_id,
         .message = check->proves == Check::Proves::no_fallback && has_its_collective
                        ? "no run in the input passes " + check->name + "; to see why, give --check " + check->name
                        : "the input has no run of " + check->name + ", so it was not judged"});
  }
}

// A plugin reads only its own benchmark's lines, so it does not see a launcher's report of a job that failed.
std::vector<Judgement> failed_jobs_in(const std::string& text, const std::string& source, const plan::Request& request,
                                      const judge::Judge& judge) {
  judge::LogReader reader(judge.watched());
  reader.read_text(reader.add_source(source), text);
  std::vector<Judgement> failed;
  for (const judge::Run& run : reader.finish()) {
    if (Judgement job = examine_log(run, request, judge, false); job.has_error()) failed.push_back(std::move(job));
  }
  return failed;
}

void note_files_without_runs(const judge::LogFiles& files, Analysis& analysis) {
  for (const judge::LogFiles::UnusableFile& unusable : files.unusable) {
    Finding& finding = analysis.findings.emplace_back(unusable.finding);
    if (unusable.blocks_pass) analysis.at_best = Verdict::inconclusive;
    if (!unusable.blocks_pass && !analysis.runs.empty()) finding.severity = Severity::info;
  }
}

}  // namespace

Result Analysis::result() const {
  Result result;
  for (const Judgement& run : runs) result.add(run);
  for (const Judgement& check : missing) result.add(check);
  std::vector<Finding> notes = findings;
  if (runs.empty()) {
    result.checks.push_back({.name = default_nccl_check().name, .verdict = Verdict::error});
    result.record(Verdict::error);
    for (Finding& note : notes) note.severity = note.id.starts_with("input.") ? Severity::error : note.severity;
  }
  result.add(notes);
  result.record(at_best);
  return result;
}

Analysis analyze(const std::vector<std::string>& paths, const plan::Request& request, const judge::Judge& judge,
                 bool prove_observed) {
  std::vector<Judgement> benchmarks;
  const judge::LogFiles files =
      judge::read_log_files(paths, judge.watched(), [&](const std::string& source, const std::string& text) {
        const std::vector<Judgement> found = examine_output(text, source, request);
        if (found.empty()) return false;
        benchmarks.insert(benchmarks.end(), found.begin(), found.end());
        if (std::ranges::none_of(found, &Judgement::has_error))
          std::ranges::move(failed_jobs_in(text, source, request, judge), std::back_inserter(benchmarks));
        return true;
      });
  Analysis analysis;
  for (const judge::Run& run : files.runs) analysis.runs.push_back(examine_log(run, request, judge, prove_observed));
  std::ranges::transform(files.runs, std::back_inserter(analysis.placements), placement_of);
  flag_independent_runs(files.runs, analysis.runs);
  for (std::size_t index = 0; index < files.runs.size(); ++index) {
    std::vector<Judgement> others = examine_other_jobs(files.runs[index], analysis.runs[index], request, judge);
    std::ranges::move(others, std::back_inserter(analysis.runs));
  }
  std::ranges::move(benchmarks, std::back_inserter(analysis.runs));
  add_hangs(files, request, judge, analysis);
  note_files_without_runs(files, analysis);
  add_missing_checks(files.runs, request, judge, analysis);
  // A plugin's benchmark tests only its own fabric, so --fabric and --check must agree if either names one.
  const config::Plugin* chosen = request.choices.overall().plugin;
  if ((chosen != nullptr && chosen->description().benchmark) ||
      std::ranges::count(request.checks, Engine::plugin, &Check::engine) != 0)
    std::ranges::move(plan::find_unused_choice(request), std::back_inserter(analysis.findings));
  return analysis;
}

}  // namespace fabricgate::workflow
