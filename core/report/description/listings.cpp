// The output of the `plugins` commands, `explain` and `render`.
#include <sstream>

#include "base/text/yaml_writer.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

// Lays JSON out like YAML. Working from the JSON means that a new field of a plugin's description is never left out.
// Empty values are shown only at the top level.
void add_outline(const Json& value, const std::string& indent, Lines& lines) {
  for (auto entry = value.begin(); entry != value.end(); ++entry) {
    const bool blank = entry->empty() || (entry->is_string() && entry->get<std::string>().empty());
    if (blank && !indent.empty()) continue;
    const std::string start = indent + (value.is_object() ? entry.key() + ":" : "-");
    if (blank || !entry->is_structured()) {
      lines.push_back(start + " " + (blank ? "(none)" : entry->is_string() ? entry->get<std::string>() : dump(*entry)));
      continue;
    }
    Lines inner;
    add_outline(*entry, indent + "  ", inner);
    if (value.is_array() && !inner.empty()) {
      inner.front().replace(0, start.size(), start);  // a list item starts on the line of its dash
    } else {
      lines.push_back(start);
    }
    lines.insert(lines.end(), inner.begin(), inner.end());
  }
}

Block full_explanation(const Explanation& entry) {
  Field patterns{.label = "Log lines", .style = FieldStyle::quoted};
  for (const std::string& pattern : entry.patterns) patterns.lines.push_back("matches: " + pattern);
  Block block{.kind = BlockKind::explanation,
              .title = entry.id,
              .subtitle = entry.plugin ? "(plugin " + *entry.plugin + ")" : "",
              .lines = {entry.means},
              .fields = {patterns}};
  if (!entry.remedy.empty()) block.fields.push_back({"Next", {entry.remedy}});
  return block;
}

std::string first_sentence(const std::string& text) {
  const std::size_t stop = text.find(". ");
  return stop == std::string::npos ? text : text.substr(0, stop + 1);
}

}  // namespace

std::string plugin_tests_headline(const std::vector<PluginReport>& reports) {
  const auto failed = std::ranges::count(reports, Verdict::fail, &PluginReport::verdict);
  return counted(reports.size(), "plugin") + " checked, " + std::to_string(failed) + " failed";
}

Section describe_plugin_tests(const std::vector<PluginReport>& reports) {
  Section section{"plugins", "Plugin tests"};
  for (const PluginReport& report : reports) {
    Table table{.columns = {{"Outcome"}, {"Test"}, {"Note"}}};
    for (const PluginTest& test : report.tests)
      table.add_row({std::string(name_of(test.outcome)), test.name, test.note}).cells.front().style = CellStyle::status;
    section.blocks.push_back({.kind = BlockKind::plugin_tests,
                              .title = report.name.value_or("(no name)"),
                              .subtitle = report.path,
                              .table = table});
  }
  return section;
}

Section describe_plugin_list(const std::vector<PluginDeclaration>& plugins) {
  Table fabrics{.columns = {{"Name"}, {"Class"}, {"Summary and path"}}};
  Table auditors{.columns = {{"Auditor"}, {"Audits"}, {"Summary and path"}}};
  Table gpus{.columns = {{"GPU vendor"}, {"Runtime"}, {"Summary and path"}}};
  for (const PluginDeclaration& plugin : plugins) {
    const Description& declared = plugin.description;
    if (plugin.is_auditor()) {
      auditors.add_row({declared.name, join(declared.audits), declared.summary}).notes = {plugin.path};
    } else if (declared.gpus) {
      gpus.add_row({declared.name, declared.gpus->libraries.runtime, declared.summary}).notes = {plugin.path};
    } else {
      fabrics.add_row({declared.name, declared.class_, declared.summary}).notes = {plugin.path};
    }
  }
  Section section{"plugins", "Plugins", {{.kind = BlockKind::plugin_list, .table = fabrics}}};
  for (const Table& table : {gpus, auditors}) {
    if (!table.rows.empty()) section.blocks.push_back({.kind = BlockKind::plugin_list, .table = table});
  }
  return section;
}

Section describe_plugin(const PluginDeclaration& plugin) {
  Block block{.kind = BlockKind::listing};
  add_outline(Json::parse(declaration_text(plugin)), "", block.verbatim);
  return {"plugin", "Plugin", {block}};
}

Section describe_explanations(const Explanations& explanations) {
  Section section{"explanations", "Explanations"};
  if (explanations.exact) {
    std::ranges::transform(explanations.entries, std::back_inserter(section.blocks), full_explanation);
    return section;
  }
  Table table{.columns = {{"Finding"}, {"Meaning"}}};
  for (const Explanation& entry : explanations.entries) table.add_row({entry.id, first_sentence(entry.means)});
  section.blocks.push_back({.kind = BlockKind::explanation_list, .table = table});
  return section;
}

std::string workload_text(const RenderedWorkload& workload) {
  return workload.script ? *workload.script : yaml_documents(workload.objects);
}

Section describe_workload(const RenderedWorkload& workload) {
  Block block{.kind = BlockKind::listing};
  std::istringstream text(workload_text(workload));
  for (std::string line; std::getline(text, line);) block.verbatim.push_back(line);
  return {"workload", "Workload", {block}};
}

}  // namespace fabricgate::report
