#include "cli/commands/render_env.hpp"

#include "base/finding_id.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "model/fabric_rules.hpp"
#include "plan/plan.hpp"

namespace fabricgate::cli {
namespace {

// The variables that force NCCL to use the fabric. NCCL_NET_PLUGIN=none would disable a network plugin that the user
// chose with NCCL_NET or NCCL_NET_PLUGIN, so in that case neither variable is forced.
Env pin_env(const plan::Request& request, const Description& fabric, const Check& check) {
  const Env& chosen = request.settings.env;
  const config::Plugin* of_gpus = request.choices.gpu_vendors->usual().plugin;
  const Workload workload =
      of_gpus != nullptr ? of_gpus->workload({.parameters = request.choices.parameters, .env = chosen}) : Workload();
  Env pins = workload.pin_env.value_or(fabric.pin_env);
  // A fabric pins the algorithm of an all-reduce. NCCL fails another collective that cannot use that algorithm.
  if (check.collective != Collective::all_reduce) pins.erase("NCCL_ALGO");
  if (value_of(pins, "NCCL_NET_PLUGIN") == "none" &&
      (chosen.contains("NCCL_NET") || chosen.contains("NCCL_NET_PLUGIN"))) {
    pins.erase("NCCL_NET");
    pins.erase("NCCL_NET_PLUGIN");
  }
  return pins;
}

Env rank_env(const plan::Request& request, const Check& check, const Fabrics& fabrics, int nodes) {
  if (check.engine == Engine::host) return request.settings.env;
  // Earlier entries take precedence, because insert() does not overwrite.
  Env env = check.engine == Engine::nccl ? plan::logging_env() : Env();
  const auto add_defaults = [&env](const Env& more) { env.insert(more.begin(), more.end()); };
  add_defaults(request.settings.env);
  add_defaults(check.env);
  if (const auto features = feature_env(*fabrics.front(), request.choices.parameters, check, nodes)) {
    add_defaults(*features);
  } else if (check.proves != Check::Proves::no_fallback) {
    add_defaults(pin_env(request, *fabrics.front(), check));
  }
  for (const Description* fabric : fabrics) add_defaults(fabric->env);
  const config::Plugin* of_gpus = request.choices.gpu_vendors->usual().plugin;
  if (of_gpus != nullptr && check.engine == Engine::nccl) add_defaults(of_gpus->description().env);
  return env;
}

// PXN would move the traffic onto the receiver's rail, and NCCL_CROSS_NIC=0 forbids a path between rails. The nodes'
// own settings are not known here, so both variables are always set.
void open_paths_between_rails(Env& env, std::vector<Finding>& notes) {
  for (const auto& [name, value] : Env{{"NCCL_PXN_DISABLE", "1"}, {"NCCL_CROSS_NIC", "2"}}) {
    std::string& given = env.try_emplace(name, value).first->second;
    if (to_number<int>(trim(given)).value_or(0) != 0) continue;
    notes.push_back({.id = "env.overridden"_id,
                     .severity = Severity::info,
                     .message = name + "=" + given + " is replaced by " + value + " for --cross-rail"});
    given = value;
  }
}

// The vendor's script is on the nodes, so only the plugin's own value is known to be allowed.
void refuse_fixed_env(const plan::Request& request, const Description& fabric, bool cross_rail) {
  for (const auto& [name, value] : request.settings.env) {
    if (is_fixed(fabric, name) && value != value_of(fabric.env, name) && value != value_of(fabric.pin_env, name))
      refuse_fixed(fabric,
                   value_of(request.settings.env_origins, name) + " sets " + name + ", whose value render cannot see");
  }
  if (cross_rail && is_fixed(fabric, "NCCL_CROSS_NIC")) refuse_fixed(fabric, "--cross-rail changes NCCL_CROSS_NIC");
}

}  // namespace

void set_rank_env(const plan::Request& request, const Check& check, const Fabrics& fabrics,
                  cluster::Rendering& rendering, std::vector<Finding>& notes) {
  Env& env = rendering.pod.env;
  for (const auto& [name, value] : rank_env(request, check, fabrics, rendering.nodes)) env[name] = value;
  if (check.engine == Engine::host) return;
  for (const Description* fabric : fabrics)
    std::ranges::copy(fabric->unset_env, std::back_inserter(rendering.unset_env));
  if (check.engine != Engine::nccl) return;
  refuse_fixed_env(request, *fabrics.front(), rendering.cross_rail);
  if (rendering.cross_rail) open_paths_between_rails(env, notes);
  rendering.env_scripts = fabrics.front()->env_scripts;
}

}  // namespace fabricgate::cli
