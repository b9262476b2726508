#include "config/findings/catalogue.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/install.hpp"
#include "base/text/yaml_file.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

constexpr int findings_version = 1;

std::vector<FindingDefinition> read_definitions(const std::string& path, const std::optional<std::string>& plugin) {
  const Yaml file = Yaml::load(path, "input.findings"_id);
  file.allow_version(findings_version);
  file.allow_only({"version", "findings"});
  std::vector<FindingDefinition> definitions;
  for (const auto& [id, entry] : file["findings"].entries()) {
    entry.allow_only({"means", "remedy", "node-fault"});
    definitions.push_back({.id = std::string(trim(id)),
                           .plugin = plugin,
                           .means = std::string(trim(entry["means"].text())),
                           .remedy = std::string(trim(entry["remedy"].text())),
                           .node_fault = entry["node-fault"] && entry["node-fault"].flag()});
  }
  return definitions;
}

std::vector<FindingDefinition> readable_definitions(const Registry& registry) {
  std::vector<FindingDefinition> all;
  const auto add = [&](const auto& read) {
    try {
      std::ranges::move(read(), std::back_inserter(all));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // A damaged findings file must not stop a result from being reported. `explain` reports the damage.
    }
  };
  add(core_finding_definitions);
  for (const Plugin& plugin : registry.all()) add([&] { return finding_definitions_of(plugin); });
  return all;
}

std::map<std::string, std::string> read_remedies(const Registry& registry) {
  std::map<std::string, std::string> remedies;
  for (const FindingDefinition& definition : readable_definitions(registry))
    remedies.emplace(definition.id, definition.remedy);
  return remedies;
}

}  // namespace

std::vector<FindingDefinition> core_finding_definitions() {
  return read_definitions(installed("share/fabricgate/findings.yaml"), std::nullopt);
}

std::vector<FindingDefinition> finding_definitions_of(const Plugin& plugin) {
  const std::string beside = std::filesystem::path(plugin.path()).replace_filename(plugin.name() + ".findings.yaml");
  for (const std::string& path : {beside, installed("share/fabricgate/findings/" + plugin.name() + ".yaml")}) {
    if (std::error_code error; std::filesystem::exists(path, error)) return read_definitions(path, plugin.name());
  }
  return {};
}

std::set<std::string> node_fault_ids(const Registry& registry) {
  std::set<std::string> ids;
  for (const FindingDefinition& definition : readable_definitions(registry)) {
    if (definition.node_fault) ids.insert(definition.id);
  }
  return ids;
}

void replace_remedies(const std::map<std::string, std::string>& by_id, std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    if (const auto found = by_id.find(finding.id); found != by_id.end()) finding.remedy = found->second;
  }
}

std::string Remedies::for_finding(const Finding& finding) const {
  if (!finding.remedy.empty()) return finding.remedy;
  if (!by_id_) by_id_ = read_remedies(registry_);
  const auto found = by_id_->find(finding.id);
  // `explain` shows a remedy such as "Nothing.", but a report needs no next step for it.
  return found == by_id_->end() || found->second.starts_with("Nothing.") ? "" : found->second;
}

void Remedies::fill_in(std::vector<Finding>& findings) const {
  for (Finding& finding : findings) finding.remedy = for_finding(finding);
}

}  // namespace fabricgate::config
