#include "workflow/plugin_check/report.hpp"

namespace fabricgate::workflow::conformance {

Result result_of(const std::vector<PluginReport>& reports) {
  std::vector<Finding> findings;
  for (const PluginReport& report : reports) {
    for (const PluginTest& test : report.tests) {
      for (Finding finding : test.findings) {
        finding.message = report.path + ": " + finding.message;
        if (std::ranges::count(findings, finding.message, &Finding::message) == 0) findings.push_back(finding);
      }
    }
  }
  Result result;
  result.add(findings);
  for (const PluginReport& report : reports) result.record(report.verdict);
  return result;
}

}  // namespace fabricgate::workflow::conformance
