#include "judge/result.hpp"

#include <algorithm>

namespace fabricgate {

void Judgement::doubt(Finding finding) {
  finding.severity = Severity::warning;
  findings.push_back(std::move(finding));
  lacks_evidence = true;
}

void Judgement::add(const std::vector<Finding>& more) {
  findings.insert(findings.end(), more.begin(), more.end());
}

bool Judgement::has_error() const {
  return std::ranges::count(findings, Severity::error, &Finding::severity) != 0;
}

void Result::add(Judgement judgement) {
  CheckResult& check = judgement.check;
  const bool sound = check.completed && !judgement.lacks_evidence;
  check.verdict = judgement.has_error() ? Verdict::fail : sound ? Verdict::pass : Verdict::inconclusive;
  for (Finding& finding : judgement.findings) finding.check = static_cast<int>(checks.size());
  verdict = std::max(verdict, check.verdict);
  staged = staged || check.staged;
  checks.push_back(std::move(check));
  std::ranges::move(judgement.findings, std::back_inserter(findings));
}

void Result::add(const std::vector<Finding>& more) {
  for (const Finding& finding : more) {
    if (finding.severity == Severity::error) verdict = std::max(verdict, Verdict::fail);
    findings.push_back(finding);
  }
  std::ranges::stable_sort(findings, {}, &Finding::severity);
}

}  // namespace fabricgate
