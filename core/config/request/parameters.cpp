#include "config/request/parameters.hpp"

#include <cmath>
#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "base/text/plain_text.hpp"
#include "base/text/yaml_file.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

constexpr int profile_version = 1;

// Normalises a word for comparison: ignores case and typographic quotes, and treats an underscore as a dash.
std::string plain_word(std::string_view text) {
  std::string word = lower(trim(inside_smart_quotes(trim(text))));
  std::ranges::replace(word, '_', '-');
  return word;
}

// Returns the value in its standard form. Throws std::invalid_argument, whose text says what is allowed.
std::string check_value(const Parameter& parameter, const std::string& value) {
  std::string word = plain_word(value);
  switch (parameter.kind) {
    case ParameterKind::text:
      return value;
    case ParameterKind::word:
      for (const std::string& known : parameter.words) {
        if (plain_word(known) == word) return lower(known);
      }
      throw std::invalid_argument("one of " + join(parameter.words));
    case ParameterKind::flag:
      if (word == "true" || word == "yes" || word == "on") return "true";
      if (word == "false" || word == "no" || word == "off") return "false";
      throw std::invalid_argument("true or false");
    default:
      break;
  }
  const bool whole = parameter.kind == ParameterKind::integer;
  const auto number = to_number<double>(word);
  if (number && *number >= parameter.least && *number <= parameter.most) {
    if (!whole) return word;
    if (*number == std::floor(*number)) return std::to_string(std::llround(*number));
  }
  const auto bound = [&](double limit) { return whole ? std::to_string(std::llround(limit)) : format_figure(limit); };
  throw std::invalid_argument(std::string(whole ? "a whole number" : "a number") + " from " + bound(parameter.least) +
                              (parameter.most < Parameter().most ? " to " + bound(parameter.most) : " up"));
}

std::string find_profile(const std::string& name, const std::string& folder) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::exists(name, error) && !fs::is_directory(name, error)) return name;
  std::set<std::string> known;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().stem() == plain_word(name)) return entry.path();
    known.insert(entry.path().stem());
  }
  throw Error("input.profile"_id, "\"" + name + "\" is neither a file nor one of the profiles " + join(known),
              "Name one of these profiles, or write your own as docs/guides/audit.md describes.");
}

}  // namespace

Parameters check_parameters(const StatedParameters& stated, const std::vector<const Plugin*>& plugins,
                            const std::string& error_id) {
  std::map<std::string, const Parameter*> declared;
  std::vector<std::string> names;
  for (const Plugin* plugin : plugins) {
    for (const Parameter& parameter : plugin->description().parameters) {
      if (declared.emplace(plain_word(parameter.name), &parameter).second) names.push_back(parameter.name);
    }
  }
  const std::string remedy = "`fabricgate plugins show NAME` lists a plugin's parameters.";
  Parameters parameters;
  for (const auto& [name, given] : stated) {
    const auto found = declared.find(plain_word(name));
    if (found == declared.end()) {
      throw Error(error_id,
                  given.origin + ": unknown parameter \"" + name + "\"; " +
                      (names.empty() ? "the plugin takes none" : suggest(name, names)),
                  remedy);
    }
    try {
      if (!parameters.emplace(found->second->name, check_value(*found->second, given.value)).second)
        throw std::invalid_argument("given only once");
    } catch (const std::invalid_argument& error) {
      throw Error(error_id, given.origin + ": " + name + " is \"" + given.value + "\", and must be " + error.what(),
                  remedy);
    }
  }
  return parameters;
}

Profile read_profile(const std::string& name, const std::string& folder, const Registry& registry) {
  Profile profile{find_profile(name, folder)};
  const Yaml file = Yaml::load(profile.path, "input.profile"_id);
  file.allow_version(profile_version);
  if (!file["fabric"]) file.refuse("a profile must name its fabric, as in `fabric: NAME`");
  profile.plugin = &registry.find(file["fabric"].text(), file["fabric"].where());
  StatedParameters stated;
  for (const auto& [key, value] : file.entries()) {
    if (plain_word(key) != "version" && plain_word(key) != "fabric") stated[key] = {value.text(), value.where()};
  }
  profile.parameters = check_parameters(stated, {profile.plugin}, "input.profile"_id);
  return profile;
}

}  // namespace fabricgate::config
