#include "plan/request.hpp"

#include <set>

#include "base/error.hpp"
#include "fabricgate/text.hpp"
#include "plan/plan.hpp"

namespace fabricgate::plan {
namespace {

const Check& check_of_chosen_class(const Request& request, bool gpus) {
  const config::Plugin* chosen = request.choices.overall().plugin;
  if (chosen != nullptr && chosen->description().benchmark && !request.engine)
    return *find_check(chosen->description().benchmark->check);
  const std::string fabric_class = chosen != nullptr ? chosen->description().class_ : default_nccl_check().fabric_class;
  const bool host_can = check_for(fabric_class, Engine::host) != nullptr;
  const Engine engine = request.engine.value_or(gpus || !host_can ? Engine::nccl : Engine::host);
  if (const Check* check = check_for(fabric_class, engine)) return *check;
  throw Error("input.option"_id,
              "the " + std::string(name_of(engine)) + " engine has no check for a fabric of class " + fabric_class,
              "Choose another engine or fabric.");
}

std::vector<const Check*> with_collectives(const std::vector<const Check*>& checks,
                                           const std::vector<Collective>& collectives) {
  std::vector<const Check*> changed;
  for (const Check* check : checks) {
    for (const Collective collective : collectives) {
      const Check* other = with_collective(*check, collective);
      if (other == nullptr) {
        throw Error("input.option"_id,
                    "--collective " + std::string(name_of(collective)) + " cannot be used with " + check->name +
                        ", which runs a plugin's own benchmark",
                    "Leave out --collective.");
      }
      if (!has(changed, other)) changed.push_back(other);
    }
  }
  return changed;
}

void require_runnable(const Check& check, const Request& request) {
  if (request.engine && check.engine != request.engine) {
    throw Error("input.option"_id,
                "--engine " + std::string(name_of(*request.engine)) + " cannot run the check " + check.name,
                "Leave out --engine, or use --check to choose a check that this engine runs.");
  }
  if (!traits_of(check.collective).runs) {
    throw Error(
        "input.option"_id,
        check.name + " only judges saved logs; the collectives that can be run are " + join(runnable_collectives()),
        "Run that program of nccl-tests yourself, and give its output to `fabricgate analyze`.");
  }
}

}  // namespace

const BaselineCheck& baseline_of(const Baseline& baseline, const Check& check) {
  const std::string collective(name_of(check.collective));
  const BaselineCheck* match = nullptr;
  std::set<std::string> others;
  // Another check of the same collective will do, as long as its fabric, ranks and hosts turn out to match.
  const auto fit = [&](const BaselineCheck& saved) {
    return std::pair(saved.name == check.name, saved.shape.hosts == 2);
  };
  for (const BaselineCheck& saved : baseline.checks) {
    if (saved.shape.collective.value_or(collective) != collective) {
      others.insert(*saved.shape.collective);
    } else if (match == nullptr || fit(saved) > fit(*match)) {
      match = &saved;
    }
  }
  if (match != nullptr) return *match;
  throw Error("baseline.mismatch"_id, baseline.path + " is a baseline for " + join(others) + ", not for " + collective,
              "Capture a baseline from runs of " + collective + ", or choose the baseline's own with --collective.");
}

void choose_collectives(std::vector<Collective> collectives, Request& request) {
  if (collectives.empty() && request.checks.empty() && request.settings.cross_rail)
    collectives = {Collective::alltoall};
  request.collectives = std::move(collectives);
  if (request.checks.empty()) return;
  const std::vector<const Check*> before = request.checks;
  if (!request.collectives.empty()) request.checks = with_collectives(before, request.collectives);
  require_settings_used(request.settings, request.checks);
  for (const Check* check : before) {
    const auto floor = request.recipe.constraints.find(check->name);
    if (has(request.checks, check) || floor == request.recipe.constraints.end()) continue;
    request.recipe.notes.push_back({.id = "recipe.not-used"_id,
                                    .severity = Severity::info,
                                    .message = "the floor for " + check->name + " (" + floor->second.origin +
                                               ") is not used, because --collective chose another collective",
                                    .remedy = "Give each collective's check a constraint of its own."});
  }
}

void require_settings_used(const Settings& settings, const std::vector<const Check*>& checks) {
  std::vector<std::string> names(checks.size());
  std::ranges::transform(checks, names.begin(), &Check::name);
  const auto crosses = [&](const Check* check) { return crosses_rails(*check, settings); };
  if (settings.cross_rail && std::ranges::none_of(checks, crosses)) {
    throw Error("input.option"_id, "--cross-rail needs an all-to-all over NICs, but this would run " + join(names),
                "Use --collective alltoall with a network fabric, or leave out --cross-rail.");
  }
  const auto uses_own_nics = [&](const Check* check) { return goes_through_nics(*check, settings); };
  if (settings.through_nics && std::ranges::none_of(checks, uses_own_nics)) {
    throw Error("input.option"_id, "--through-nics needs a check of the network, but this would run " + join(names),
                "Use a check such as nccl-all-reduce-bw-net, or leave out --through-nics.");
  }
  if (settings.lanes && std::ranges::count(checks, Engine::host, &Check::engine) == 0) {
    throw Error("input.option"_id, "--lanes needs the host engine, but this would run " + join(names),
                "Use --engine host or a check such as host-all-reduce-bw, or leave out --lanes.");
  }
}

std::vector<const Check*> checks_to_run(const Request& request, bool gpus) {
  std::vector<const Check*> checks = request.checks;
  if (checks.empty()) {
    checks = {&check_of_chosen_class(request, gpus)};
    if (!request.collectives.empty()) checks = with_collectives(checks, request.collectives);
    require_settings_used(request.settings, checks);
  }
  for (const Check* check : checks) require_runnable(*check, request);
  return checks;
}

bool expects_gpus(const Request& request) {
  return !request.settings.lanes;
}

void require_matching_engine(const Request& request) {
  for (const Check* check : checks_to_run(request, expects_gpus(request))) {
    if (request.baseline) baseline_of(*request.baseline, *check);
  }
}

void require_engine(const Check& check, const config::Plugin& fabric) {
  if (check.engine != Engine::host || !fabric.description().provider.empty()) return;
  const std::string& refined = fabric.description().refines;
  throw Error("input.option"_id, "the host engine cannot use " + fabric.name() + ", which names no libfabric provider",
              "Use the nccl engine" + (refined.empty() ? "." : ", or --fabric " + refined + "."));
}

Floors floors_for(const Request& request, const Check& check) {
  Floors floors = stated_floors(request.settings.min_busbw, request.recipe, check);
  floors.optional = request.settings.floor_optional;
  if (!request.baseline) return floors;
  // Jobs that are compared with each other, such as the pairs of a search, all use this entry's NCCL algorithm. The
  // runner gives any other job its own entry, once the plan shows its fabric, ranks and hosts.
  add_baseline_floors(baseline_of(*request.baseline, check), floors);
  return floors;
}

std::vector<Finding> find_unused_choice(const Request& request) {
  const Choice choice = request.choices.overall();
  if (choice.plugin == nullptr) return {};
  const std::string& fabric_class = choice.plugin->description().class_;
  const auto uses = [&](const Check* check) {
    if (choice.plugin->description().benchmark) return check->plugin == choice.plugin->name();
    // The check that runs like a training job uses fabrics of every class.
    return check->proves == Check::Proves::no_fallback || check->fabric_class == fabric_class;
  };
  if (std::ranges::any_of(checks_to_run(request, expects_gpus(request)), uses)) return {};
  const std::string message = choice.origin + " names " + choice.plugin->name() +
                              ", but none of the requested checks uses a fabric of class " + fabric_class;
  if (choice.origin == "--fabric")
    throw Error("input.option"_id, message, "Use --check to choose a check that tests this fabric.");
  return {{.id = "fabric.unused"_id, .severity = Severity::warning, .message = message}};
}

}  // namespace fabricgate::plan
