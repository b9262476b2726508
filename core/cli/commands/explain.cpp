// Looks a finding's id up in the findings files and in the catalogue of log lines.
#include "base/install.hpp"
#include "base/spelling.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "config/findings/catalogue.hpp"
#include "fabricgate/text.hpp"
#include "judge/diagnosis/catalogue.hpp"

namespace fabricgate::cli {
namespace {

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
  if (diagnosis.role == Role::harmless) entry.means = "From a log: a harmless line, which produces no finding.";
  if (diagnosis.role == Role::success) entry.means = "From a log: the job reached its goal, so it counts as completed.";
  return entry;
}

// Returns every explanation, sorted by id. An id that is defined in several places has an entry for each place.
std::vector<Explanation> read_explanations(const config::Registry& registry) {
  std::vector<Explanation> entries;
  const auto add = [&](const std::vector<config::FindingDefinition>& definitions) {
    for (const auto& [id, plugin, means, remedy, node_fault] : definitions)
      entries.push_back({.id = id, .plugin = plugin, .means = means, .remedy = remedy, .node_fault = node_fault});
  };
  add(config::core_finding_definitions());
  for (const config::Plugin& plugin : registry.all()) add(config::finding_definitions_of(plugin));
  const judge::Catalogue catalogue = judge::read_catalogue(installed("share/fabricgate/diagnoses.yaml"), registry);
  std::ranges::transform(catalogue.entries, std::back_inserter(entries), of_log_line);
  std::ranges::stable_sort(entries, {}, &Explanation::id);
  return entries;
}

[[noreturn]] void refuse(const std::string& given, const std::vector<Explanation>& entries) {
  std::vector<std::string> ids;
  ids.reserve(entries.size());
  for (const Explanation& entry : entries) ids.push_back(entry.id);
  // If no id is similar, `suggest` lists all the hundreds of ids, so use its hint only if it found a close match.
  const std::string hint = suggest(given, ids);
  throw Error("input.option"_id, "unknown finding \"" + given + "\"" + (hint.ends_with('?') ? "; " + hint : ""),
              "`fabricgate explain` lists them all. For a plugin's finding, also give its --plugin-dir.");
}

Reply perform_explain(const Invocation& invocation) {
  const std::vector<std::string>& operands = invocation.arguments.operands();
  const std::string given = operands.empty() ? "" : lower(trim(operands.front()));
  const std::vector<Explanation> all = read_explanations(invocation.registry);
  const auto is_it = [&](const Explanation& entry) { return lower(entry.id) == given; };
  const bool exact = std::ranges::any_of(all, is_it);
  const std::string prefix = given.ends_with('*') ? given.substr(0, given.size() - 1) : given;
  std::vector<Explanation> found;
  std::ranges::copy_if(all, std::back_inserter(found), [&](const Explanation& entry) {
    return exact ? is_it(entry) : lower(entry.id).starts_with(prefix);
  });
  if (found.empty()) refuse(given, all);
  return reply_with_listing(invocation, {.explanations = Explanations{.entries = found, .exact = exact}});
}

}  // namespace

CliCommand explain_command() {
  return {.name = "explain",
          .operands = "[FINDING-ID]",
          .summary = "Say what a finding means and what to do, or list the ids with a given prefix",
          .example = "fabricgate explain transport.fallback",
          .formats = {"text", "json"},
          .perform = perform_explain};
}

}  // namespace fabricgate::cli
