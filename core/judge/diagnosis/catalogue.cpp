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
  item.allow_only({"id", "role", "scope", "patterns", "symptom", "cause", "guess", "remedy", "explains", "fatal",
                   "needs", "unless", "survivable"});
  Diagnosis entry{.id = item["id"].text(),
                  .role = read_choice(item["role"], Role::cause),
                  .scope = read_choice(item["scope"], Scope::job),
                  .patterns = read_texts(item["patterns"]),
                  .explains = read_texts(item["explains"]),
                  .fatal = item["fatal"] && item["fatal"].flag(),
                  .needs = read_texts(item["needs"]),
                  .unless = read_texts(item["unless"])};
  const auto all_specific = [](const auto& patterns) { return std::ranges::all_of(patterns, is_specific); };
  if (entry.patterns.empty() || !all_specific(entry.patterns) || !all_specific(entry.needs) ||
      !all_specific(entry.unless)) {
    item.refuse("it needs patterns, each with four plain characters (no `*`) in a row");
  }
  if (entry.role == Role::harmless || entry.role == Role::success) return entry;
  if (entry.role == Role::explanation && entry.explains.empty()) item.refuse("it needs `explains`");
  if (item["cause"] && item["guess"]) item.refuse("it may have `cause` or `guess`, but not both");
  entry.confirmed = !item["guess"];
  entry.symptom = item["symptom"].text();
  if (const Yaml cause = item[entry.confirmed ? "cause" : "guess"]) entry.cause = cause.text();
  entry.remedy = item["remedy"].text();
  return entry;
}

void add(Catalogue& catalogue, const Diagnosis& diagnosis, const Description& plugin = {}) {
  for (const std::string& pattern : diagnosis.patterns) {
    if (!is_specific(pattern)) continue;
    catalogue.patterns.add(pattern);
    catalogue.entries_of_pattern.emplace(pattern, catalogue.entries.size());
  }
  Catalogue::Entry& entry = catalogue.entries.emplace_back(Catalogue::Entry{diagnosis, plugin.name});
  if (!plugin.name.empty() && !plugin.gpus) entry.fabrics = {plugin.name, plugin.refines};
}

}  // namespace

const Catalogue::Entry* Catalogue::find(std::string_view id) const {
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return entry.diagnosis.id == id; });
  return found == entries.end() ? nullptr : &*found;
}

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
    catalogue.entries.back().survivable = item["survivable"] && item["survivable"].flag();
  }
  return catalogue;
}

void watch(const Catalogue& catalogue, PatternSet& patterns) {
  for (const Catalogue::Entry& entry : catalogue.entries) {
    for (const auto* list : {&entry.diagnosis.patterns, &entry.diagnosis.needs, &entry.diagnosis.unless}) {
      for (const std::string& pattern : *list) {
        if (is_specific(pattern)) patterns.add(pattern);
      }
    }
  }
}

}  // namespace fabricgate::judge
