#include "report/machine/test_cases.hpp"

#include <ctime>
#include <set>

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::report {
namespace {

std::string test_message(const Result& part) {
  const std::string reason = headline(part);
  const std::string word = badge(part.verdict, {}) + (part.staged ? " (staged)" : "");
  return reason.empty() ? word : word + ": " + printable(reason);
}

TestCase test_of(const std::string& name, const Result& part, const CheckResult* check) {
  return {name, part.verdict, test_message(part), text_findings(part, {}), check};
}

}  // namespace

std::vector<TestCase> test_cases(const Document& document) {
  if (document.acceptance) return acceptance_cases(document);
  const Result& result = document.result;
  // A finding that belongs to no check is listed under every check, because it may be why the check did not pass.
  std::vector<std::vector<Finding>> own(result.checks.size());
  std::vector<Finding> general;
  for (const Finding& finding : result.findings) {
    const auto index = static_cast<std::size_t>(finding.check.value_or(-1));
    (index < own.size() ? own[index] : general).push_back(finding);
  }
  // After the first check only the most severe are repeated, or the report would grow with checks times findings.
  constexpr std::size_t most_repeated = 10;
  std::vector<Finding> repeated = general;
  std::ranges::stable_sort(repeated, {}, &Finding::severity);
  repeated.resize(std::min(repeated.size(), most_repeated));
  const std::vector<std::string> names = unique_check_names(result);
  std::vector<TestCase> tests;
  tests.reserve(names.size() + 1);
  Verdict worst = Verdict::pass;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const CheckResult& check = result.checks[index];
    Result part{.verdict = check.verdict, .staged = check.staged, .checks = {check}, .findings = std::move(own[index])};
    const bool explained = !part.findings.empty();
    const std::string own_message = test_message(part);
    const std::vector<Finding>& shared = index == 0 ? general : repeated;
    part.findings.insert(part.findings.end(), shared.begin(), shared.end());
    tests.push_back(test_of(names[index], part, &check));
    if (const std::size_t more = general.size() - shared.size(); more != 0)
      tests.back().findings += "and " + counted(more, "more finding") + ", listed under " + names.front() + "\n";
    if (explained) tests.back().message = own_message;
    worst = std::max(worst, check.verdict);
  }
  const bool strict = std::ranges::count(general, "run.strict"_id, &Finding::id) != 0;
  const bool only_nodes_fail = strict && std::ranges::count(general, Severity::error, &Finding::severity) == 1;
  if (tests.empty() || result.verdict > (only_nodes_fail ? std::max(worst, Verdict::fail) : worst)) {
    const Result rest{
        .verdict = result.verdict, .staged = result.staged, .findings = general.empty() ? result.findings : general};
    tests.push_back(test_of("fabricgate " + printable(command_name(result)), rest, nullptr));
  }
  for (const LeftOut& node : result.left_out) {
    tests.push_back({.name = "node " + printable(node.name),
                     .verdict = strict ? Verdict::fail : Verdict::inconclusive,
                     .message = "Not tested: " + printable(node.reason),
                     .skipped = !strict});
  }
  return tests;
}

std::vector<std::string> unique_check_names(const Result& result) {
  std::vector<std::string> names;
  names.reserve(result.checks.size());
  std::set<std::string> taken;
  std::map<std::string, int> repeats;
  for (const CheckResult& check : result.checks) {
    const std::string plain = check.name.empty() ? "check" : printable(check.name);
    std::string name = plain;
    while (!taken.insert(name).second) name = plain + " #" + std::to_string(++repeats[plain] + 1);
    names.push_back(name);
  }
  return names;
}

std::optional<std::int64_t> start_time(const Result& result) {
  std::tm parts{};
  if (!result.provenance || strptime(result.provenance->started.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) == nullptr) {
    return std::nullopt;
  }
  return timegm(&parts);
}

}  // namespace fabricgate::report
