#include "model/result.hpp"

#include <algorithm>
#include <set>

namespace fabricgate::inline model {
namespace {

// Moves to the front the errors that affect only some of a job's hosts. Those errors name what to repair, and often
// cause the other errors.
void lead_with_faulty_hosts(std::vector<Finding>& findings, int hosts) {
  std::map<std::string, std::set<std::string>> hosts_with_error;
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::error && finding.node) hosts_with_error[finding.id].insert(*finding.node);
  }
  std::ranges::stable_partition(findings, [&](const Finding& finding) {
    return finding.severity == Severity::error && finding.node && std::ssize(hosts_with_error[finding.id]) != hosts;
  });
}

}  // namespace

void Judgement::doubt(Finding finding) {
  finding.severity = Severity::warning;
  if (!lacks_evidence) first_doubt = finding.id;
  findings.push_back(std::move(finding));
  lacks_evidence = true;
}

void Judgement::add(const std::vector<Finding>& more) {
  findings.insert(findings.end(), more.begin(), more.end());
}

bool Judgement::has_error() const {
  return std::ranges::count(findings, Severity::error, &Finding::severity) != 0;
}

void Result::record(Verdict outcome) {
  verdict = decided ? std::max(verdict, outcome) : outcome;
  decided = true;
}

void Result::add(Judgement judgement) {
  CheckResult& check = judgement.check;
  const bool has_evidence = check.completed && !judgement.lacks_evidence;
  check.verdict = judgement.has_error() ? Verdict::fail : has_evidence ? Verdict::pass : Verdict::inconclusive;
  if (check.hosts || check.ranks) lead_with_faulty_hosts(judgement.findings, check.hosts.value_or(0));
  // The first warning becomes the headline. A run that did not complete already starts with the reason.
  if (check.verdict == Verdict::inconclusive && check.completed) {
    std::ranges::stable_partition(judgement.findings,
                                  [&](const Finding& finding) { return finding.id == judgement.first_doubt; });
  }
  for (Finding& finding : judgement.findings) finding.check = static_cast<int>(checks.size());
  record(check.verdict);
  staged = staged || check.staged;
  checks.push_back(std::move(check));
  std::ranges::move(judgement.findings, std::back_inserter(findings));
}

void Result::add(const std::vector<Finding>& more) {
  for (const Finding& finding : more) {
    if (finding.severity == Severity::error) record(Verdict::fail);
    findings.push_back(finding);
  }
  sort_findings();
}

void Result::sort_findings() {
  std::ranges::stable_sort(findings, {}, &Finding::severity);
}

}  // namespace fabricgate::inline model
