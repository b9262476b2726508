#include "recipe/yaml_file.hpp"

#include <cmath>
#include <set>

#include <yaml-cpp/yaml.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/spelling.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate {
namespace {

constexpr std::size_t largest_file = 4U << 20U;
constexpr const char* remedy = "Correct the file there.";

}  // namespace

struct Yaml::Place {
  YAML::Node node;
  std::string path;
  std::string error_id;
  std::string key;
  int line = 1;

  std::shared_ptr<const Place> below(const YAML::Node& child, const std::string& name, const YAML::Mark& mark) const {
    return std::make_shared<Place>(Place{child, path, error_id, name, mark.is_null() ? line : mark.line + 1});
  }
};

Yaml Yaml::load(const std::string& path, const std::string& error_id) {
  try {
    return Yaml(std::make_shared<Place>(Place{YAML::Load(read_file(path, largest_file)), path, error_id}));
  } catch (const YAML::Exception& error) {
    throw Error(error_id, path + ":" + std::to_string(error.mark.line + 1) + ": this is not YAML: " + error.msg,
                remedy);
  }
}

Yaml::operator bool() const {
  return !place_->node.IsNull();
}

bool Yaml::is_list() const {
  return place_->node.IsSequence();
}

Yaml Yaml::operator[](const std::string& key) const {
  for (auto& [name, value] : entries()) {
    if (name == key) return value;
  }
  return Yaml(place_->below(YAML::Node(), key, YAML::Mark::null_mark()));
}

std::vector<Yaml> Yaml::items() const {
  if (*this && !is_list()) refuse("it must be a list");
  std::vector<Yaml> found;
  for (const YAML::Node& item : place_->node) found.push_back(Yaml(place_->below(item, place_->key, item.Mark())));
  return found;
}

std::vector<std::pair<std::string, Yaml>> Yaml::entries() const {
  if (*this && !place_->node.IsMap()) refuse("it must be a map of keys and values");
  std::vector<std::pair<std::string, Yaml>> found;
  std::set<std::string> seen;
  for (const auto& entry : place_->node) {
    const std::string& name = entry.first.Scalar();
    found.emplace_back(name, Yaml(place_->below(entry.second, name, entry.first.Mark())));
    if (!seen.insert(name).second) found.back().second.refuse("this key stands twice");
  }
  return found;
}

std::string Yaml::text() const {
  if (!place_->node.IsScalar()) refuse(*this ? "it must be a single value" : "it needs a value");
  return place_->node.Scalar();
}

double Yaml::number() const {
  const auto value = to_number<double>(trim(text()));
  if (!value || !std::isfinite(*value)) refuse("\"" + text() + "\" is not a number");
  return *value;
}

bool Yaml::flag() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(place_->node, value)) refuse("it must be true or false");
  return value;
}

void Yaml::allow_only(const std::vector<std::string>& keys) const {
  for (const auto& [name, value] : entries()) {
    if (!has(keys, name)) value.refuse("unknown key; " + suggest(name, keys));
  }
}

void Yaml::allow_version(int newest) const {
  const Yaml version = (*this)["version"];
  if (version && version.number() > newest) {
    version.refuse("format version " + version.text() + " is from a newer fabricgate; this one reads up to " +
                   std::to_string(newest));
  }
}

std::string Yaml::where() const {
  return place_->path + ":" + std::to_string(place_->line);
}

void Yaml::refuse(const std::string& reason) const {
  throw Error(place_->error_id, where() + ": " + (place_->key.empty() ? "" : place_->key + ": ") + reason, remedy);
}

}  // namespace fabricgate
