#pragma once

#include "config/request/choice.hpp"
#include "model/baseline.hpp"
#include "model/settings.hpp"

namespace fabricgate::plan {

// Everything that the user asked for, validated and merged from flags, environment and recipe.
struct Request {
  const config::Registry& registry;
  config::Recipe recipe;
  config::Choices choices;
  std::vector<const Check*> checks;  // if empty, checks_to_run picks one that suits the nodes
  std::optional<Engine> engine;
  std::vector<Collective> collectives;  // those of the checks that checks_to_run picks; all-reduce if empty
  Settings settings;
  std::optional<Baseline> baseline;
};

// Gives the request's checks these collectives in place of their own, and notes each floor of the recipe that no longer
// applies. With neither a check nor a collective, --cross-rail means all-to-all.
void choose_collectives(std::vector<Collective> collectives, Request& request);

// Throws Error "input.option" if --cross-rail, --through-nics or --lanes would have no effect on any of these checks.
void require_settings_used(const Settings& settings, const std::vector<const Check*>& checks);

// The checks to run. `gpus` says whether the nodes have GPUs, which decides the default engine. Throws Error
// "input.option" if the request contradicts itself.
std::vector<const Check*> checks_to_run(const Request& request, bool gpus);

// What to assume until the nodes' facts are known: that they have GPUs, unless the request suits only nodes without.
bool expects_gpus(const Request& request);

// Throws Error "input.option" if --engine cannot run the request's checks or fabric, and "baseline.mismatch" if the
// baseline lacks one of their collectives. Call it before starting any agent.
void require_matching_engine(const Request& request);

// Throws Error "input.option" if the check's engine cannot drive the fabric.
void require_engine(const Check& check, const config::Plugin& fabric);

// The baseline's entry for the check, and that of a pair of hosts if it has several. Throws Error "baseline.mismatch"
// if the baseline lacks the check's collective.
const BaselineCheck& baseline_of(const Baseline& baseline, const Check& check);

// The stated floor and those of baseline_of. plan_check adds the derived floor.
Floors floors_for(const Request& request, const Check& check);

// Warns if none of the requested checks uses the named fabric. If --fabric named it, throws Error "input.option"
// instead.
std::vector<Finding> find_unused_choice(const Request& request);

}  // namespace fabricgate::plan
