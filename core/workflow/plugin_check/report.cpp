#include "workflow/plugin_check/report.hpp"

#include "fabricgate/text.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::workflow::conformance {

void Test::fail(const std::string& kind, const std::string& message, const std::string& remedy) {
  outcome = Outcome::fail;
  findings.push_back({.id = "conformance." + kind, .message = message, .remedy = remedy});
}

void Test::skip(const std::string& reason) {
  outcome = Outcome::skipped;
  note = reason;
}

Result result_of(const std::vector<PluginReport>& reports) {
  std::vector<Finding> findings;
  for (const PluginReport& report : reports) {
    for (const Test& test : report.tests) {
      for (Finding finding : test.findings) {
        finding.message = report.path + ": " + finding.message;
        if (std::ranges::count(findings, finding.message, &Finding::message) == 0) findings.push_back(finding);
      }
    }
  }
  Result result;
  result.add(findings);
  return result;
}

std::string text_conformance(const Result& result, const std::vector<PluginReport>& reports,
                             const report::Palette& palette) {
  constexpr std::size_t outcome_width = 9;
  constexpr std::size_t name_width = 17;
  const auto failed = std::ranges::count(reports, Verdict::fail, &PluginReport::verdict);
  std::string text = report::badge(result.verdict, palette) + "  " + counted(reports.size(), "plugin") + " checked, " +
                     std::to_string(failed) + " failed\n";
  for (const PluginReport& report : reports) {
    text += "\n" + palette.paint(report::Tone::strong, report::printable(report.name.value_or("(no name)"))) + "  " +
            report::printable(report.path) + "\n";
    for (const Test& test : report.tests) {
      const std::string_view word = name_of(test.outcome);
      const report::Tone tone = std::array{report::Tone::good, report::Tone::bad,
                                           report::Tone::faint}[static_cast<std::size_t>(test.outcome)];
      text += "  " + palette.paint(tone, word) + std::string(outcome_width - word.size(), ' ') + test.name;
      if (!test.note.empty()) text += std::string(name_width - test.name.size(), ' ') + report::printable(test.note);
      text += "\n";
    }
  }
  const std::string findings = report::text_findings(result, palette);
  return text + (findings.empty() || findings.starts_with('\n') ? "" : "\n") + findings;
}

}  // namespace fabricgate::workflow::conformance
