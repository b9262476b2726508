#include "report/text/text_report.hpp"

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "report/formats.hpp"
#include "report/text/blocks.hpp"

namespace fabricgate::report {
namespace {

constexpr Detail terminal_detail;

std::string text_finding(const FoldedFinding& finding, const Palette& palette) {
  const std::string_view severity = name_of(finding.severity);
  std::string text = palette.paint(tone_of(severity), severity) + " " + printable(finding.id);
  if (!finding.nodes.empty()) text += "  " + palette.paint(Tone::strong, printable(fold_hosts(finding.nodes)));
  if (finding.device) text += " " + palette.paint(Tone::strong, printable(*finding.device));
  if (!finding.checks.empty()) text += "  (" + finding.checks + ")";
  return text + "\n  " + printable(finding.message) + "\n" + text_details(finding.details, palette);
}

std::string text_finding_list(const std::vector<FoldedFinding>& findings, const Palette& palette) {
  constexpr std::size_t most_of_one_id = 5;
  std::string text;
  std::map<std::string, std::size_t> count_by_id;
  std::map<std::string, Lines> hidden_nodes_by_id;
  for (const FoldedFinding& finding : findings) {
    if (++count_by_id[finding.id] <= most_of_one_id) {
      text += text_finding(finding, palette);
    } else {
      std::ranges::copy(finding.nodes, std::back_inserter(hidden_nodes_by_id[finding.id]));
    }
  }
  for (const auto& [id, nodes] : hidden_nodes_by_id) {
    text += printable(fmt::format("and {} more of {}{}; --format json lists them all", count_by_id[id] - most_of_one_id,
                                  id, nodes.empty() ? "" : ", on " + fold_hosts(nodes))) +
            "\n";
  }
  return text;
}

std::string acceptance_lines(const ResultDescription& description, const Palette& palette) {
  std::string text = palette.paint(tone_of(description.outcome), in_capitals(description.outcome)) +
                     (description.staged ? " (staged)" : "") + ": " + printable(description.subject) + ": " +
                     printable(description.headline) + "\n";
  if (!description.meaning.empty()) text += "  " + description.meaning + "\n";
  return text + text_details(description.notices, palette);
}

// Commands that only show something, such as `detect` and `topo`, print no verdict.
std::string first_line(const ResultDescription& description, const Palette& palette) {
  const std::string verdict = badge(description.verdict, palette);
  const std::string staged = description.staged ? " (staged)" : "";
  const std::string line = printable(description.headline);
  switch (description.kind) {
    case ResultKind::inventory:
    case ResultKind::topology:
    case ResultKind::listing:
      return "";
    case ResultKind::cleanup:
      return description.findings.empty() ? line + "\n" : "";
    case ResultKind::baseline:
      return line + "\n";
    case ResultKind::search_plan:
      return palette.paint(Tone::strong, line) + "\n";
    case ResultKind::search:
      return verdict + ": " + line + staged + "\n";
    case ResultKind::acceptance:
      return acceptance_lines(description, palette);
    case ResultKind::plugin_tests:
      return verdict + "  " + line + "\n";
    default:
      return verdict + staged + ": " + line + "\n";
  }
}

std::string text_of(const ResultDescription& description, const Palette& palette) {
  std::string text = first_line(description, palette);
  if (description.kind == ResultKind::preflight) return text;
  for (const Block& block : description.summary) append_block(block, palette, text);
  for (const Section& section : description.sections) {
    for (const Block& block : section.blocks) append_block(block, palette, text);
  }
  if (description.kind == ResultKind::listing) return text;
  if (!description.findings.empty()) {
    if (!text.empty() && description.kind != ResultKind::topology) text += "\n";
    text += text_finding_list(description.findings, palette);
  }
  for (const Field& pointer : description.pointers)
    text += "\n" + pointer.label + ": " + printable(pointer.lines.front()) + "\n";
  return text;
}

}  // namespace

std::string badge(Verdict verdict, const Palette& palette) {
  return palette.paint(tone_of(name_of(verdict)), in_capitals(name_of(verdict)));
}

std::string render_text(const Document& document, const Palette& palette) {
  // A workload is input for another program, so it is not escaped.
  if (document.workload) return workload_text(*document.workload);
  return text_of(describe(document, terminal_detail), palette);
}

std::string text_report(const Result& result, const Palette& palette) {
  return render_text({.result = result}, palette);
}

std::string text_findings(const Result& result, const Palette& palette) {
  return text_finding_list(fold_findings(result.findings, result.checks.size(), terminal_detail), palette);
}

}  // namespace fabricgate::report
