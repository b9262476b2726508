// The one-line reason for a verdict, which the machine formats use too.
#include <fmt/format.h>

#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/description.hpp"

namespace fabricgate::report {
namespace {

std::string decisive_finding(const Result& result) {
  // The most severe finding gives the reason. At equal severity, a finding about a check wins over a finding about the
  // set-up.
  const auto decisive = std::ranges::min_element(
      result.findings, {}, [](const Finding& finding) { return std::pair(finding.severity, !finding.check); });
  if (decisive == result.findings.end()) return "";
  const bool needs_node = decisive->node && !contains(decisive->message, *decisive->node);
  return (needs_node ? *decisive->node + ": " : "") + decisive->message;
}

bool has_floor(const CheckResult& check) {
  return check.floor || check.floor_gbs;
}

// The other collectives only move data.
bool adds_values(const CheckResult& check) {
  return !check.collective || traits_of(find_collective(*check.collective).value_or(Collective::other)).sums;
}

std::string why_it_passed(const CheckResult& check) {
  const std::string size = format_size(check.bytes.value_or(0));
  if (!check.busbw_gbs) {
    return "every size up to " + size + (adds_values(check) ? " was summed correctly" : " arrived intact") +
           (has_floor(check) ? "" : ". Speed was not judged, because no floor is set");
  }
  const double gbs = *check.busbw_gbs;
  const std::string speed = gbs < 1 ? format_figure(gbs * 1000) + " MB/s" : format_figure(gbs) + " GB/s";
  const std::string fabric = check.fabric && check.transport.proof == Proof::proven ? " over " + *check.fabric : "";
  if (has_floor(check)) return speed + " at " + size + fabric;
  const char* correct = adds_values(check) ? "correct sums" : "correct data";
  const bool checked = std::ranges::any_of(check.rows, [](const Row& row) { return row.wrong.has_value(); });
  return fmt::format("{}{}. Speed ({} at {}) was not judged, because no floor is set",
                     checked ? correct : "the run completed", fabric, speed, size);
}

std::string why_all_passed(const std::vector<CheckResult>& checks) {
  std::string passed = "all " + counted(checks.size(), "check") + " passed";
  const auto unjudged = std::ssize(checks) - std::ranges::count_if(checks, has_floor);
  if (unjudged == 0) return passed;
  return fmt::format("{}. Speed was not judged{}, because no floor is set", passed,
                     unjudged == std::ssize(checks) ? "" : fmt::format(" in {} of them", unjudged));
}

}  // namespace

std::string headline(const Result& result) {
  if (result.dry_run && result.verdict == Verdict::inconclusive) return "this is only the plan; nothing was measured";
  if (result.verdict != Verdict::pass) return decisive_finding(result);
  if (result.checks.empty()) return "no fault was found";
  return result.checks.size() == 1 ? why_it_passed(result.checks.front()) : why_all_passed(result.checks);
}

std::string command_name(const Result& result) {
  if (!result.provenance || result.provenance->command.size() < 2) return "unknown";
  const Lines& words = result.provenance->command;
  const bool has_subcommand = (words[1] == "baseline" || words[1] == "plugins") && words.size() > 2;
  return has_subcommand ? words[1] + " " + words[2] : words[1];
}

}  // namespace fabricgate::report
