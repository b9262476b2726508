// Looks a finding's id up in the findings files and in the catalogue of log lines.
#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "base/spelling.hpp"
#include "cli/command.hpp"
#include "config/findings/catalogue.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"
#include "judge/diagnosis/catalogue.hpp"
#include "report/machine/json_report.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::cli {
namespace {

struct Explanation {
  std::string id;
  std::optional<std::string> plugin;  // null for the core's own
  std::string means;
  std::string remedy;
  std::optional<Role> role;  // this and the patterns are a log diagnosis's
  std::vector<std::string> patterns;
  FABRICGATE_FIELDS(id, plugin, means, remedy, role, patterns)
};
using Explanations = std::vector<Explanation>;

Explanation of_log_line(const judge::Catalogue::Entry& known) {
  const Diagnosis& diagnosis = known.diagnosis;
  Explanation entry{.id = diagnosis.id,
                    .means = "From a log: " + diagnosis.symptom + ".",
                    .remedy = diagnosis.remedy,
                    .role = diagnosis.role,
                    .patterns = diagnosis.patterns};
  if (!known.plugin.empty()) entry.plugin = known.plugin;
  if (!diagnosis.cause.empty()) {
    entry.means += (diagnosis.confirmed ? " The cause: " : " A guess at the cause: ") + diagnosis.cause + ".";
  }
  if (diagnosis.role == Role::harmless) entry.means = "From a log: a line that is harmless, and raises nothing.";
  if (diagnosis.role == Role::success) entry.means = "From a log: the job reached its goal, so it counts as completed.";
  return entry;
}

// Sorted by id. An id that has several sources has an entry for each.
Explanations read_explanations(const config::Registry& registry) {
  Explanations entries;
  const auto add = [&](const std::vector<config::FindingDefinition>& definitions) {
    for (const auto& [id, plugin, means, remedy] : definitions) entries.push_back({id, plugin, means, remedy});
  };
  add(config::core_finding_definitions());
  for (const config::Plugin& plugin : registry.all()) add(config::finding_definitions_of(plugin));
  const judge::Catalogue catalogue = judge::read_catalogue(installed("share/fabricgate/diagnoses.yaml"), registry);
  std::ranges::transform(catalogue.entries, std::back_inserter(entries), of_log_line);
  std::ranges::stable_sort(entries, {}, &Explanation::id);
  return entries;
}

[[noreturn]] void refuse(const std::string& given, const Explanations& entries) {
  std::vector<std::string> ids;
  ids.reserve(entries.size());
  for (const Explanation& entry : entries) ids.push_back(entry.id);
  // Where nothing is close, the hint would be hundreds of ids.
  const std::string hint = suggest(given, ids);
  throw Error("input.option"_id, "unknown finding \"" + given + "\"" + (hint.ends_with('?') ? "; " + hint : ""),
              "`fabricgate explain` lists them all. For a plugin's own, give its --plugin-dir.");
}

std::string in_full(const Explanation& entry, const report::Palette& palette) {
  std::string text = palette.paint(report::Tone::strong, report::printable(entry.id));
  if (entry.plugin) text += "  (plugin " + report::printable(*entry.plugin) + ")";
  text += "\n  " + report::printable(entry.means) + "\n";
  for (const std::string& pattern : entry.patterns) {
    text += palette.paint(report::Tone::faint, "    matches: " + report::printable(pattern)) + "\n";
  }
  return entry.remedy.empty() ? text : text + "  Next: " + report::printable(entry.remedy) + "\n";
}

// The id, and its first sentence.
std::string in_brief(const Explanation& entry) {
  constexpr std::size_t column = 31;
  const std::size_t stop = entry.means.find(". ");
  return report::printable(entry.id) + std::string(column - std::min(entry.id.size(), column - 1), ' ') +
         report::printable(stop == std::string::npos ? entry.means : entry.means.substr(0, stop + 1)) + "\n";
}

Reply perform_explain(const Invocation& invocation) {
  const std::vector<std::string>& operands = invocation.arguments.operands();
  const std::string given = operands.empty() ? "" : lower(trim(operands.front()));
  const Explanations all = read_explanations(invocation.registry);
  const auto is_it = [&](const Explanation& entry) { return lower(entry.id) == given; };
  const bool exact = std::ranges::any_of(all, is_it);
  const std::string prefix = given.ends_with('*') ? given.substr(0, given.size() - 1) : given;
  Explanations found;
  std::ranges::copy_if(all, std::back_inserter(found), [&](const Explanation& entry) {
    return exact ? is_it(entry) : lower(entry.id).starts_with(prefix);
  });
  if (found.empty()) refuse(given, all);

  Result result;
  invocation.sign(result);
  if (invocation.json) {
    Json document = Json::parse(report::json_report(result));
    document["entries"] = to_json(found);
    return {dump(document, 2) + "\n"};
  }
  write_all(STDERR_FILENO, report::text_findings(result, report::palette_for(STDERR_FILENO)));
  std::string text;
  for (const Explanation& entry : found) text += exact ? in_full(entry, invocation.palette) : in_brief(entry);
  return {text};
}

}  // namespace

CliCommand explain_command() {
  return {.name = "explain",
          .operands = "[FINDING-ID]",
          .summary = "Say what a finding means and what to do, or list the ids that start so",
          .example = "fabricgate explain transport.fallback",
          .formats = {"text", "json"},
          .perform = perform_explain};
}

}  // namespace fabricgate::cli
