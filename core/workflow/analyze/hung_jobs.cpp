#include "workflow/analyze/hung_jobs.hpp"

#include "base/finding_id.hpp"
#include "config/findings/catalogue.hpp"
#include "judge/hang/hangs.hpp"

namespace fabricgate::workflow {
namespace {

// A training job's output is in the run with no table, or beside another run if the same file has a benchmark.
const judge::Run* job_log(const std::vector<judge::Run>& runs) {
  const auto own = std::ranges::find_if(runs, [](const judge::Run& run) { return !run.table; });
  if (own != runs.end()) return &*own;
  const auto beside = std::ranges::find_if(runs, [](const judge::Run& run) { return !run.other_jobs.empty(); });
  return beside == runs.end() ? nullptr : &beside->other_jobs.back();
}

Judgement* check_of(const judge::Run* log, Analysis& analysis) {
  const auto found = std::ranges::find_if(analysis.runs, [&](const Judgement& run) {
    return log != nullptr && !run.check.benchmark && run.check.source == log->source;
  });
  return found == analysis.runs.end() ? nullptr : &*found;
}

// A hang leads over the time-outs and exits that it caused, but not over the error that caused it.
void add_to_check(Finding finding, const judge::Judge& judge, Judgement& check) {
  std::vector<Finding>& findings = check.findings;
  const bool is_located =
      finding.id.starts_with("hang.") && finding.id != "hang.none"_id && finding.id != "hang.unlocated"_id;
  const bool has_cause = std::ranges::any_of(findings, [&](const Finding& other) {
    return is_located ? judge.is_cause(other) : other.severity == Severity::error;
  });
  if (finding.severity == Severity::error) judge::drop_missing_measurement(findings);
  for (Finding& other : findings) {
    if (other.id == "framework.timeout"_id && is_located) other.remedy = "Start from " + finding.id + ".";
  }
  if (has_cause) finding.severity = Severity::warning;
  const auto is_hang = [](const Finding& other) { return other.id.starts_with("hang."); };
  findings.insert(has_cause ? findings.end() : std::ranges::find_if_not(findings, is_hang), std::move(finding));
}

}  // namespace

void add_hangs(const judge::LogFiles& files, const plan::Request& request, const judge::Judge& judge,
               Analysis& analysis) {
  const judge::Run* log = job_log(files.runs);
  std::vector<judge::JobHang> jobs = judge::find_hangs(files.hang, log);
  const auto is_located = [](const judge::JobHang& job) { return job.hang && job.hang->kind != HangKind::unknown; };
  // The hang that names ranks comes first. Dumps left by an earlier job seldom do.
  std::ranges::stable_partition(jobs, is_located);
  for (judge::JobHang& job : jobs) {
    Finding& finding = job.finding;
    if (!analysis.hang) analysis.hang = job.hang;
    if (job.hang && job.hang->command && job.hang->confirmed)
      finding.remedy =
          config::Remedies(request.registry).for_finding(finding) + " To test the hosts: " + *job.hang->command;
    Judgement* check = job.is_of_log ? check_of(log, analysis) : nullptr;
    const bool is_idle = finding.id == "hang.none"_id && (jobs.size() > 1 || !analysis.runs.empty());
    if (check == nullptr && (is_idle || (!is_located(job) && is_located(jobs.front())))) {
      finding.severity = is_idle ? Severity::info : Severity::warning;
      analysis.findings.push_back(finding);
      continue;
    }
    if (check == nullptr) {
      check = &analysis.runs.emplace_back(
          Judgement{.check = {.name = default_nccl_check().name, .source = job.source, .benchmark = false}});
    }
    if (!check->check.ranks) check->check.ranks = job.ranks;
    add_to_check(std::move(finding), judge, *check);
  }
}

}  // namespace fabricgate::workflow
