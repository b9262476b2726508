#include "model/fabric_rules.hpp"

#include "base/error.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline model {

bool is_one_of(const Description& fabric, const std::vector<std::string>& names) {
  return has(names, fabric.name) || has(names, fabric.refines);
}

bool is_fixed(const Description& fabric, const std::string& variable) {
  return std::ranges::any_of(fabric.fixed_env, [&](const std::string& pattern) { return matches(pattern, variable); });
}

void refuse_fixed(const Description& fabric, const std::string& change) {
  throw Error("env.fixed"_id, change + ", but " + fabric.name + " works only with its vendor's value",
              "Leave that variable alone." +
                  (fabric.refines.empty() ? "" : " To vary it, test the NICs with --fabric " + fabric.refines + "."));
}

std::string why_script_fails(const NodeFacts& node, const Description& fabric) {
  const auto found = node.scripts.find(fabric.name);
  if (found == node.scripts.end()) return "";
  const ScriptEnv& script = found->second;
  if (!script.path.empty()) return script.error.empty() ? "" : script.path + " could not be sourced: " + script.error;
  std::vector<std::string> paths(fabric.env_scripts.size());
  std::ranges::transform(fabric.env_scripts, paths.begin(), &EnvScript::path);
  return fabric.name + " takes its settings from " + join(paths, " or ") + ", which the job cannot see";
}

bool has_features(const Check& check, std::optional<int> hosts) {
  return check.engine == Engine::nccl && check.collective == Collective::all_reduce &&
         check.proves != Check::Proves::domain && hosts != 1;
}

bool is_required(const FabricFeature& feature, const Parameters& parameters) {
  return value_of(parameters, feature.parameter) == "true";
}

Finding not_required_here(const FabricFeature& feature, const std::string& needs) {
  return {
      .id = "recipe.not-followed"_id,
      .severity = Severity::warning,
      .message = "the recipe requires " + feature.name + ", which was not checked; only " + needs + " checks it",
      .remedy = "Check it with `fabricgate run --check " + default_nccl_check().name + "-net` on two nodes or more."};
}

std::optional<Env> feature_env(const Description& fabric, const Parameters& parameters, const Check& check, int hosts) {
  std::optional<Env> env;
  for (const FabricFeature& feature : fabric.features) {
    if (!has_features(check, hosts) || !is_required(feature, parameters)) continue;
    if (!env) env.emplace();
    env->insert(feature.env.begin(), feature.env.end());
  }
  return env;
}

}  // namespace fabricgate::inline model
