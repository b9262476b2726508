#include "judge/diagnosis/catalogue.hpp"

#include "base/finding_id.hpp"
#include "base/text/yaml_file.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

// A pattern needs four literal characters in a row. A shorter one would match lines in every healthy log.
bool is_specific(const std::string& pattern) {
  return std::ranges::any_of(split(pattern, "*"), [](const std::string& stretch) { return stretch.size() >= 4; });
}

template <class Enum>
Enum read_choice(const Yaml& place, Enum usual) {
  if (!place) return usual;
  const auto names = spellings(usual);
  const auto found = std::ranges::find(names, place.text());
  if (found == names.end()) place.refuse("it must be one of " + join(names));
  return static_cast<Enum>(found - names.begin());
}

std::vector<std::string> read_texts(const Yaml& list) {
  std::vector<std::string> texts;
  for (const Yaml& item : list.items()) texts.push_back(item.text());
  return texts;
}

Diagnosis read_entry(const Yaml& item) {
  item.allow_only({"id", "role", "scope", "patterns", "symptom", "cause", "guess", "remedy", "explains", "fatal"});
  Diagnosis entry{.id = item["id"].text(),
                  .role = read_choice(item["role"], Role::cause),
                  .scope = read_choice(item["scope"], Scope::job),
                  .patterns = read_texts(item["patterns"]),
                  .explains = read_texts(item["explains"]),
                  .fatal = item["fatal"] && item["fatal"].flag()};
  if (entry.patterns.empty() || !std::ranges::all_of(entry.patterns, is_specific)) {
    item.refuse("it needs patterns, each with four plain characters (no `*`) in a row");
  }
  if (entry.role == Role::harmless || entry.role == Role::success) return entry;
  if (entry.role == Role::explanation && entry.explains.empty()) item.refuse("it needs `explains`");
  if (item["cause"] && item["guess"]) item.refuse("it may have `cause` or `guess`, but not both");
  entry.confirmed = !item["guess"];
  entry.symptom = item["symptom"].text();
  entry.cause = item[entry.confirmed ? "cause" : "guess"].text();
  entry.remedy = item["remedy"].text();
  return entry;
}

void add(Catalogue& catalogue, const Diagnosis& diagnosis, const Description& plugin = {}) {
  for (const std::string& pattern : diagnosis.patterns) {
    if (!is_specific(pattern)) continue;
    catalogue.patterns.add(pattern);
    catalogue.entry_of_pattern.try_emplace(pattern, catalogue.entries.size());
  }
  Catalogue::Entry& entry = catalogue.entries.emplace_back(Catalogue::Entry{diagnosis, plugin.name});
  if (!plugin.name.empty() && !plugin.gpus) entry.fabrics = {plugin.name, plugin.refines};
}

}  // namespace

Catalogue read_catalogue(const std::string& path, const config::Registry& registry) {
  Catalogue catalogue;
  for (const std::vector<config::Plugin>* list : {&registry.plugins, &registry.gpu_plugins}) {
    for (const config::Plugin& plugin : *list) {
      for (const Diagnosis& diagnosis : plugin.description().diagnoses) add(catalogue, diagnosis, plugin.description());
    }
  }
  const Yaml file = Yaml::load(path, "input.diagnoses"_id);
  file.allow_version(1);
  file.allow_only({"version", "diagnoses"});
  std::vector<std::string> ids;
  for (const Yaml& item : file["diagnoses"].items()) {
    const Diagnosis diagnosis = read_entry(item);
    if (has(ids, diagnosis.id)) item.refuse("an earlier entry has the id " + diagnosis.id);
    ids.push_back(diagnosis.id);
    add(catalogue, diagnosis);
  }
  return catalogue;
}

void watch(const Catalogue& catalogue, PatternSet& patterns) {
  for (const auto& [pattern, entry] : catalogue.entry_of_pattern) patterns.add(pattern);
}

}  // namespace fabricgate::judge
