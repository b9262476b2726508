#include "report/formats.hpp"

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "base/text/yaml_writer.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"
#include "report/machine/test_cases.hpp"
#include "report/text/localization.hpp"
#include "report/text/sweep.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::report {
namespace {

// From the JSON, so that a field that is added to a description cannot be forgotten here.
void outline(const Json& value, const std::string& indent, std::string& text) {
  for (auto entry = value.begin(); entry != value.end(); ++entry) {
    const bool blank = entry->empty() || (entry->is_string() && entry->get<std::string>().empty());
    if (blank && !indent.empty()) continue;
    text += indent + (value.is_object() ? printable(entry.key()) + ":" : "-");
    if (blank || !entry->is_structured()) {
      text +=
          " " + (blank ? "(none)" : printable(entry->is_string() ? entry->get<std::string>() : dump(*entry))) + "\n";
    } else if (std::string inner; value.is_array()) {
      outline(*entry, indent + "  ", inner);
      text += inner.empty() ? "\n" : inner.substr(indent.size() + 1);
    } else {
      outline(*entry, indent + "  ", text += "\n");
    }
  }
}

std::string in_full(const Explanation& entry, const Palette& palette) {
  std::string text = palette.paint(Tone::strong, printable(entry.id));
  if (entry.plugin) text += "  (plugin " + printable(*entry.plugin) + ")";
  text += "\n  " + printable(entry.means) + "\n";
  for (const std::string& pattern : entry.patterns) {
    text += palette.paint(Tone::faint, "    matches: " + printable(pattern)) + "\n";
  }
  return entry.remedy.empty() ? text : text + "  Next: " + printable(entry.remedy) + "\n";
}

// The id, and its first sentence.
std::string in_brief(const Explanation& entry) {
  constexpr std::size_t column = 31;
  const std::size_t stop = entry.means.find(". ");
  return printable(entry.id) + std::string(column - std::min(entry.id.size(), column - 1), ' ') +
         printable(stop == std::string::npos ? entry.means : entry.means.substr(0, stop + 1)) + "\n";
}

std::string text_conformance(const Result& result, const std::vector<PluginReport>& reports, const Palette& palette) {
  constexpr std::size_t outcome_width = 9;
  constexpr std::size_t name_width = 17;
  const auto failed = std::ranges::count(reports, Verdict::fail, &PluginReport::verdict);
  std::string text = badge(result.verdict, palette) + "  " + counted(reports.size(), "plugin") + " checked, " +
                     std::to_string(failed) + " failed\n";
  for (const PluginReport& report : reports) {
    text += "\n" + palette.paint(Tone::strong, printable(report.name.value_or("(no name)"))) + "  " +
            printable(report.path) + "\n";
    for (const PluginTest& test : report.tests) {
      const std::string_view word = name_of(test.outcome);
      const Tone tone = std::array{Tone::good, Tone::bad, Tone::faint}[static_cast<std::size_t>(test.outcome)];
      text += "  " + palette.paint(tone, word) + std::string(outcome_width - word.size(), ' ') + printable(test.name);
      if (!test.note.empty())
        text += std::string(name_width - std::min(test.name.size(), name_width - 1), ' ') + printable(test.note);
      text += "\n";
    }
  }
  const std::string findings = text_findings(result, palette);
  return text + (findings.empty() || findings.starts_with('\n') ? "" : "\n") + findings;
}

std::string text_readiness(const Result& result, const Readiness& readiness, const Palette& palette) {
  const auto count = [&](Severity severity) {
    return counted(std::ranges::count(result.findings, severity, &Finding::severity), name_of(severity));
  };
  std::string text = badge(result.verdict, palette) + (result.staged ? " (staged): " : ": ") + count(Severity::error) +
                     ", " + count(Severity::warning) + "\n";
  const auto line = [&](const std::string& label, const std::string& value) {
    text += fmt::format("  {:<8} {}\n", printable(label), printable(value));
  };
  for (const CheckedNodes& set : readiness.node_sets) {
    line("nodes",
         set.nodes.empty() || set.nodes.front().empty() ? counted(set.nodes.size(), "node") : fold_hosts(set.nodes));
    if (set.platform) line("platform", *set.platform);
    if (set.capture_file) line("saved", *set.capture_file);
    for (const FabricSummary& fabric : set.fabrics)
      line(fabric.class_, (fabric.name ? *fabric.name + ": " : "") + fabric.reason);
    line("checked", set.checked.empty() ? "nothing" : join(set.checked));
  }
  return result.findings.empty() ? text : text + "\n" + text_findings(result, palette);
}

}  // namespace

bool is_listing(const Document& document) {
  return document.plugin_list || document.plugin || document.explanations || document.workload;
}

std::string render_text(const Document& document, const Palette& palette) {
  const Result& result = document.result;
  if (document.localization) return text_localization({result, *document.localization}, palette);
  if (document.sweep) return text_sweep(result, *document.sweep, palette);
  if (document.audit) return text_audit(result, *document.audit, palette);
  if (document.inventory) return text_inventory(result, *document.inventory, palette);
  if (document.readiness) return text_readiness(result, *document.readiness, palette);
  if (document.topology) return text_topology(*document.topology, palette) + text_findings(result, palette);
  if (document.baseline)
    return text_baseline(result, document.baseline->baseline, document.baseline->baseline_file, palette);
  if (document.plugin_reports) return text_conformance(result, *document.plugin_reports, palette);
  if (document.plugin_list) return text_plugin_list(*document.plugin_list);
  if (document.workload)
    return document.workload->script ? *document.workload->script : yaml_documents(document.workload->objects);
  std::string text;
  if (document.plugin) outline(Json::parse(declaration_text(*document.plugin)), "", text);
  if (document.explanations) {
    for (const Explanation& entry : document.explanations->entries)
      text += document.explanations->exact ? in_full(entry, palette) : in_brief(entry);
  }
  if (is_listing(document)) return text;
  if (command_name(result) != "cleanup") return text_report(result, palette);
  return result.findings.empty() ? "No run has left anything in this namespace.\n" : text_findings(result, palette);
}

std::string render(const Document& document, const std::string& format, const Palette& palette) {
  static const std::map<std::string, std::string (*)(const Document&)> renderers{
      {"junit", render_junit}, {"ctrf", render_ctrf},         {"prometheus", render_prometheus},
      {"csv", render_csv},     {"markdown", render_markdown}, {"html", render_html}};
  if (format == "text") return render_text(document, palette);
  return format == "json" ? document.json : renderers.at(format)(document);
}

}  // namespace fabricgate::report
