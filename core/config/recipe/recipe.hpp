#pragma once

#include "config/recipe/accept_block.hpp"
#include "config/recipe/expectation.hpp"
#include "config/recipe/placement.hpp"
#include "model/checks.hpp"

namespace fabricgate::config {

struct Recipe {
  std::vector<std::string> sources;  // as given to `read_recipes`
  std::string path;                  // names the sources in messages
  std::optional<Stated<std::string>> fabric;
  std::vector<const Check*> checks;
  std::map<std::string, Stated<double>> constraints;  // each check's floor, in GB/s
  std::vector<Finding> notes;
  // True if the recipe names no fabricgate check, although it seems meant to: it has a `kind`, a list of checks, or a
  // base that was not found. Such a recipe cannot pass, because none of the intended checks would have run.
  bool gates_nothing = false;
  Placement placement;

  // The remaining fields come from the recipe's `fabricgate:` block.
  std::map<std::string, Stated<std::string>> plugins;  // by check
  std::map<std::string, Stated<std::string>> parameters;
  std::optional<Stated<std::string>> gpu_vendor;
  std::string image;
  Env env;
  std::vector<std::string> nics;
  std::optional<std::uint64_t> min_bytes;
  std::optional<std::uint64_t> max_bytes;
  bool waives_derived_floor = false;
  AcceptBlock accept;
  Expectation expect;
  std::string expect_recipe;  // a recipe, in JSON, that has only this `expect`; empty if nothing is expected
};

// Lays each recipe over those before it. A source is a path, or the text of a recipe. Throws Error "input.recipe",
// naming the file and line.
Recipe read_recipes(const std::vector<std::string>& sources);

// Parses "400", ">= 400", "400GB/s" or "3200 Gb/s". Returns GB/s. Throws std::invalid_argument if invalid.
double parse_floor(std::string_view text);

// Whether a process's environment can hold a variable of this name.
bool is_variable_name(std::string_view name);

}  // namespace fabricgate::config
