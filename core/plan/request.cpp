#include "plan/request.hpp"

#include "base/error.hpp"
#include "fabricgate/text.hpp"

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

std::vector<const Check*> checks_to_run(const Request& request, bool gpus) {
  std::vector<const Check*> checks = request.checks;
  if (checks.empty()) checks = {&check_of_chosen_class(request, gpus)};
  if (!request.collectives.empty()) checks = with_collectives(checks, request.collectives);
  for (const Check* check : checks) require_runnable(*check, request);
  return checks;
}

void require_matching_engine(const Request& request) {
  // Whether the nodes have GPUs is not known yet. That affects only the default engine, which cannot conflict with the
  // request, so assume that they do.
  checks_to_run(request, true);
}

void require_engine(const Check& check, const config::Plugin& fabric) {
  if (check.engine != Engine::host || !fabric.description().provider.empty()) return;
  throw Error("input.option"_id, "the host engine cannot use " + fabric.name() + ", which names no libfabric provider",
              "Use the nccl engine.");
}

Floors floors_for(const Request& request, const Check& check) {
  Floors floors = stated_floors(request.settings.min_busbw, request.recipe, check);
  if (!request.baseline) return floors;
  // The baseline is needed before planning, so that the job uses the baseline's NCCL algorithm. The caller checks that
  // the baseline matches the job's fabric, ranks and hosts after the job is planned.
  const std::vector<BaselineCheck>& saved = request.baseline->checks;
  const auto same = std::ranges::find(saved, check.name, &BaselineCheck::name);
  add_baseline_floors(same != saved.end() ? *same : saved.front(), floors);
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
  if (std::ranges::any_of(checks_to_run(request, true), uses)) return {};
  const std::string message = choice.origin + " names " + choice.plugin->name() +
                              ", but none of the requested checks uses a fabric of class " + fabric_class;
  if (choice.origin == "--fabric")
    throw Error("input.option"_id, message, "Use --check to choose a check that tests this fabric.");
  return {{.id = "fabric.unused"_id, .severity = Severity::warning, .message = message}};
}

}  // namespace fabricgate::plan
