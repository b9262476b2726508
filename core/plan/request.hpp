#pragma once

#include "config/request/choice.hpp"
#include "model/baseline.hpp"
#include "model/settings.hpp"

namespace fabricgate::plan {

// All that the user asked for, checked and merged from flags, environment and recipe.
struct Request {
  const config::Registry& registry;
  config::Recipe recipe;
  config::Choices choices;
  std::vector<const Check*> checks;  // empty: the one that suits the nodes
  std::optional<Engine> engine;
  Settings settings;
  std::optional<Baseline> baseline;
};

// The checks to run on nodes that have a GPU, or have none. Throws Error "input.option" if the request contradicts
// itself.
std::vector<const Check*> checks_to_run(const Request& request, bool gpus);

// Throws Error "input.option" if the check's engine cannot drive the fabric.
void require_engine(const Check& check, const config::Plugin& fabric);

// The stated floor, and the baseline's.
Floors floors_for(const Request& request, const Check& check);

// A warning if the fabric that was named applies to none of the checks asked for. For --fabric, that is an Error.
std::vector<Finding> find_unused_choice(const Request& request);

}  // namespace fabricgate::plan
