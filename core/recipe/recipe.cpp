#include "recipe/recipe.hpp"

#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "recipe/yaml_file.hpp"

namespace fabricgate {
namespace {

constexpr int block_version = 1;

const Check& check_named(const std::string& name, const Yaml& place) {
  const Check* check = find_check(name);
  if (check == nullptr) place.refuse(unknown_check_message(name));
  return *check;
}

void read_performance(const Yaml& phase, Recipe& recipe) {
  for (const Yaml& entry : phase["checks"].items()) {
    const Check* check = &check_named(entry.text(), entry);
    if (!has(recipe.checks, check)) recipe.checks.push_back(check);
  }
  for (const Yaml& entry : phase["constraints"].items()) {
    const Check& check = check_named(entry["name"].text(), entry["name"]);
    try {
      recipe.constraints[check.name] = {parse_floor(entry["value"].text()), entry["value"].where()};
    } catch (const std::invalid_argument& error) {
      entry["value"].refuse(error.what());
    }
    if (!has(recipe.checks, &check)) recipe.checks.push_back(&check);
  }
}

std::optional<std::uint64_t> read_size(const Yaml& place) {
  if (!place) return std::nullopt;
  const auto bytes = parse_size(place.text());
  if (!bytes || *bytes < sizeof(float)) place.refuse("\"" + place.text() + "\" is not a size such as 1K or 16G");
  return bytes;
}

void read_block(const Yaml& block, Recipe& recipe) {
  block.allow_version(block_version);
  block.allow_only({"version", "plugins", "image", "env", "nics", "sizes", "waive-derived-floor"});
  for (const auto& [check, plugin] : block["plugins"].entries()) {
    recipe.plugins[check_named(check, plugin).name] = {plugin.text(), plugin.where()};
  }
  if (block["image"]) recipe.image = block["image"].text();
  for (const auto& [name, value] : block["env"].entries()) {
    if (!is_variable_name(name)) value.refuse("this is no name for a variable");
    recipe.env[name] = value.text();
  }
  for (const Yaml& nic : block["nics"].items()) recipe.nics.push_back(nic.text());
  block["sizes"].allow_only({"min", "max"});
  recipe.min_bytes = read_size(block["sizes"]["min"]);
  recipe.max_bytes = read_size(block["sizes"]["max"]);
  if (block["waive-derived-floor"]) recipe.waives_derived_floor = block["waive-derived-floor"].flag();
}

}  // namespace

bool is_variable_name(std::string_view name) {
  const auto fits = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; };
  return !name.empty() && std::ranges::all_of(name, fits);
}

Recipe read_recipe(const std::string& path) {
  const Yaml root = Yaml::load(path, "input.recipe");
  if (!root["criteria"] && !root["validation"] && !root["fabricgate"]) {
    root.refuse("this is no recipe: it has none of criteria, validation and fabricgate");
  }
  Recipe recipe{.path = path};
  if (const Yaml fabric = root["criteria"]["fabric"]) recipe.fabric = {fabric.text(), fabric.where()};
  read_performance(root["validation"]["performance"], recipe);
  read_block(root["fabricgate"], recipe);
  return recipe;
}

}  // namespace fabricgate
