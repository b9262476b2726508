#include "config/recipe/recipe.hpp"

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "config/recipe/lineage.hpp"
#include "config/recipe/nic_list.hpp"
#include "config/recipe/phases.hpp"
#include "config/recipe/typos.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

constexpr int block_version = 1;

std::uint64_t read_size(const Yaml& place) {
  const auto bytes = parse_size(place.text());
  if (!bytes || *bytes < sizeof(float)) place.refuse("\"" + place.text() + "\" is not a size such as 1K or 16G");
  return *bytes;
}

std::vector<std::string> read_recipe_nics(const Yaml& place) try {
  std::vector<std::string> ranges;
  for (const Yaml& item : place.is_list() ? place.items() : std::vector{place}) ranges.push_back(item.text());
  return parse_nics(join(ranges, ","));
} catch (const std::invalid_argument& error) {
  place.refuse(error.what());
}

void read_block(const Yaml& block, Recipe& recipe) {
  block.allow_version(block_version);
  block.allow_only({"version", "plugins", "image", "env", "nics", "sizes", "waive-derived-floor", "resources",
                    "annotations", "host-paths", "parameters", "expect", "pod-patch", "gang", "queue", "accept",
                    "gpu-vendor"});
  for (const auto& [key, value] : block.entries()) {
    if (lower(trim(key)) == "expect") read_expectation(block["expect"], recipe.expect);
  }
  read_accept_block(block["accept"], recipe.accept);
  read_pod_keys(block, recipe.placement);
  for (const auto& [name, plugin] : block["plugins"].entries()) {
    const Check* check = find_check(name);
    if (check == nullptr) plugin.refuse(unknown_check_message(name));
    recipe.plugins[check->name] = {plugin.text(), plugin.where()};
  }
  for (const auto& [name, value] : block["parameters"].entries())
    recipe.parameters[name] = {value.text(), value.where()};
  if (const Yaml vendor = block["gpu-vendor"]) recipe.gpu_vendor = {vendor.text(), vendor.where()};
  if (block["image"]) recipe.image = block["image"].text();
  for (const auto& [name, value] : block["env"].entries()) {
    if (!is_variable_name(name)) value.refuse("this is not a valid name for an environment variable");
    recipe.env[name] = value.text();
  }
  if (const Yaml nics = block["nics"]) recipe.nics = read_recipe_nics(nics);
  block["sizes"].allow_only({"min", "max"});
  if (const Yaml size = block["sizes"]["min"]) recipe.min_bytes = read_size(size);
  if (const Yaml size = block["sizes"]["max"]) recipe.max_bytes = read_size(size);
  if (block["waive-derived-floor"]) recipe.waives_derived_floor = block["waive-derived-floor"].flag();
}

void read_criteria(const Yaml& criteria, Recipe& recipe) {
  for (const auto& [name, value] : criteria.entries()) {
    if (lower(trim(name)) == "fabric") recipe.fabric = {criteria["fabric"].text(), value.where()};
  }
  const auto read_word = [&](const char* key, std::string& word) {
    const Yaml value = criteria[key];
    if (value && !value.is_list() && !value.is_map()) word = lower(trim(value.text()));
  };
  read_word("accelerator", recipe.placement.accelerator);
  read_word("service", recipe.placement.service);
}

// Returns false for a policy that fabricgate cannot follow.
bool read_gpu_policy(const Yaml& policy, Placement& placement) {
  const std::string word = policy ? lower(trim(policy.text())) : "";
  if (word == "dra-resource-claim") placement.gpu_kind = ResourceKind::claim;
  if (word == "device-plugin-extended-resource") placement.gpu_kind = ResourceKind::extended;
  return word.empty() || word == "unspecified" || word == "dra-resource-claim" ||
         word == "device-plugin-extended-resource";
}

Yaml block_of(const RecipeDocument& document) {
  return document.body["fabricgate"] ? document.body["fabricgate"] : document.root["fabricgate"];
}

std::string expect_recipe(const Lineage& lineage) {
  Json expect = Json::object();
  for (const RecipeDocument& document : lineage.documents) {
    // Keep each value as text, because the version 2.20 is not 2.2.
    const Yaml map = block_of(document)["expect"];
    if (!map) continue;
    std::vector<std::string> keys;
    for (const auto& entry : map.entries()) keys.push_back(entry.first);
    const Json values = Json::parse(map.json(keys));
    for (const std::string& key : keys) expect[lower(trim(key))] = values[key];
  }
  return expect.empty() ? "" : dump({{"fabricgate", {{"expect", expect}}}});
}

// Merges one document into the recipe, overriding the earlier documents. Returns the unknown keys.
std::vector<std::string> merge(const RecipeDocument& document, Phases& phases, Recipe& recipe) {
  const Yaml& root = document.root;
  const Yaml& body = document.body;
  std::vector<std::string> unknown;
  const auto collect = [&unknown](const std::vector<std::string>& keys) {
    unknown.insert(unknown.end(), keys.begin(), keys.end());
  };
  if (root["spec"]) {
    for (const char* key : {"criteria", "validation", "base", "mixins"}) {
      if (root[key]) root[key].refuse("this key belongs under spec");
    }
    collect(check_keys(root, {"kind", "apiVersion", "metadata", "spec", "fabricgate"}));
    if (root["fabricgate"] && body["fabricgate"])
      root["fabricgate"].refuse("this block appears twice, here and under spec");
  }
  collect(
      check_keys(body, {"kind", "apiVersion", "metadata", "spec", "base", "mixins", "criteria", "validation", "config",
                        "constraints", "componentRefs", "deploymentOrder", "gpuAllocationPolicy", "fabricgate"}));
  if (const Yaml policy = body["gpuAllocationPolicy"]; !read_gpu_policy(policy, recipe.placement))
    unknown.push_back("gpuAllocationPolicy: " + policy.text() + " (" + policy.where() + ")");
  collect(check_keys(body["criteria"], {"fabric", "service", "accelerator", "intent", "os", "platform", "nodes"}));
  refuse_stray_checks(body["constraints"]);
  if (body["validation"] && body["config"])
    body["config"].refuse("a recipe may have `config` or `validation`, but not both");

  read_criteria(body["criteria"], recipe);
  const Yaml validation = body["config"] ? body["config"] : body["validation"];
  collect(phases.merge(validation));
  const Yaml selection = validation["performance"]["nodeSelection"];
  collect(check_keys(selection, {"selector", "maxNodes", "excludeNodes"}));
  read_node_selection(selection, recipe.placement);
  read_block(block_of(document), recipe);
  return unknown;
}

}  // namespace

bool is_variable_name(std::string_view name) {
  const auto fits = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; };
  return !name.empty() && std::ranges::all_of(name, fits);
}

Recipe read_recipes(const std::vector<std::string>& sources) {
  const Lineage lineage = trace_lineage(sources);
  std::vector<std::string> paths(lineage.named.size());
  std::ranges::transform(lineage.named, paths.begin(), &RecipeDocument::path);
  Recipe recipe{.sources = sources, .path = join(paths, " with "), .notes = lineage.missing};
  Phases phases;
  for (const RecipeDocument& document : lineage.documents) {
    const std::vector<std::string> unknown = merge(document, phases, recipe);
    if (unknown.empty()) continue;
    recipe.notes.push_back({.id = "recipe.unknown-key"_id,
                            .severity = Severity::warning,
                            .message = "these keys are not known, and have no effect: " + join(unknown)});
  }
  phases.refuse_unapplied_constraints(lineage.missing.empty());
  phases.fill(recipe);
  recipe.expect_recipe = expect_recipe(lineage);
  const auto has_kind = [](const RecipeDocument& document) { return static_cast<bool>(document.root["kind"]); };
  const bool expects_a_gate =
      phases.lists_checks() || !lineage.missing.empty() || std::ranges::any_of(lineage.named, has_kind);
  recipe.gates_nothing = recipe.checks.empty() && expects_a_gate;
  return recipe;
}

}  // namespace fabricgate::config
