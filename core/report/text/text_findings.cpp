#include <fmt/format.h>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/folded_findings.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::report {
namespace {

constexpr std::size_t most_of_a_kind = 5;
constexpr std::size_t most_details = 3;

std::string render(const FoldedFinding& entry, bool several_checks, const Palette& palette) {
  const Finding& finding = *entry.finding;
  const Tone tone = std::array{Tone::bad, Tone::caution, Tone::faint}[static_cast<std::size_t>(finding.severity)];
  std::string text = palette.paint(tone, name_of(finding.severity)) + " " + printable(finding.id);
  if (!entry.nodes.empty()) text += "  " + palette.paint(Tone::strong, printable(fold_hosts(entry.nodes)));
  if (finding.device) text += " " + palette.paint(Tone::strong, printable(*finding.device));
  if (several_checks && !entry.checks.empty()) text += "  (check " + fold_numbers(entry.checks) + ")";
  text += "\n  " + printable(finding.message) + "\n";
  for (std::size_t index = 0; index < std::min(finding.evidence.size(), most_details); ++index) {
    const Quote& quote = finding.evidence[index];
    text +=
        palette.paint(Tone::faint, printable(fmt::format("    {}:{}: {}", quote.file, quote.line, quote.text))) + "\n";
  }
  for (std::size_t index = 0; index < std::min(finding.consequences.size(), most_details); ++index) {
    text += "  Then: " + printable(finding.consequences[index]) + "\n";
  }
  if (finding.consequences.size() > most_details) {
    text += "  Then: " + counted(finding.consequences.size() - most_details, "more symptom") + "\n";
  }
  return finding.remedy.empty() ? text : text + "  Next: " + printable(finding.remedy) + "\n";
}

}  // namespace

std::string text_findings(const Result& result, const Palette& palette) {
  std::string text;
  std::map<std::string, std::size_t> of_kind;
  std::map<std::string, std::vector<std::string>> hidden_nodes;
  for (const FoldedFinding& entry : fold_findings(result.findings)) {
    if (++of_kind[entry.finding->id] <= most_of_a_kind) {
      text += render(entry, result.checks.size() > 1, palette);
    } else {
      std::ranges::copy(entry.nodes, std::back_inserter(hidden_nodes[entry.finding->id]));
    }
  }
  for (const auto& [id, nodes] : hidden_nodes) {
    text += printable(fmt::format("and {} more of {}{}; --format json lists them all", of_kind[id] - most_of_a_kind, id,
                                  nodes.empty() ? "" : ", on " + fold_hosts(nodes))) +
            "\n";
  }
  return text;
}

}  // namespace fabricgate::report
