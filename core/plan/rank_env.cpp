#include "plan/rank_env.hpp"

#include <set>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "model/fabric_rules.hpp"
#include "plan/inherited_env.hpp"

namespace fabricgate::plan {
namespace {

std::string origin_of(const SiteSetting& setting) {
  return setting.file.empty() ? "the environment" : setting.file;
}

class Layers {
 public:
  Layers(const PlanRequest& request, std::size_t node)
      : request_(request), node_(node), facts_(request.nodes[node]), chosen_(chosen_env(facts_, request.settings)) {
    for (const auto& [name, setting] : facts_.site_settings) {
      // Do not copy NCCL_HOSTID, because each staged node is given a different value.
      if (name != "NCCL_HOSTID") lay({{name, setting.value}}, origin_of(setting));
    }
  }

  // Adds a layer of variables, which overrides the earlier layers. A variable that already has the same value keeps its
  // earlier origin, and one that is fixed keeps its value.
  void lay(const Env& env, const std::string& origin) {
    for (const auto& [name, value] : env) {
      if (const auto old = result_.env.find(name); old != result_.env.end() && old->second == value) continue;
      if (fixed_by_ != nullptr && is_fixed(*fixed_by_, name)) continue;
      result_.env[name] = value;
      result_.origins[name] = origin;
    }
  }

  // From now on, leaves the variables that this fabric fixes as they are.
  void fix(const Description& fabric) { fixed_by_ = &fabric; }

  // Adds the GPU plugin's variables, except those that the site or the user has set. Returns its workload.
  Workload lay_gpus() {
    const config::Plugin* plugin = request_.selection.choice.gpu_vendors->of(facts_).plugin;
    if (plugin == nullptr) return {};
    Env given = chosen_;
    given.merge(inherited_settings(facts_));
    Workload workload = plugin->workload({.node = facts_,
                                          .detection = request_.selection.on_nodes[node_],
                                          .parameters = request_.selection.choice.parameters,
                                          .env = given});
    Env defaults = plugin->description().env;
    std::erase_if(defaults, [&](const auto& entry) { return given.contains(entry.first); });
    for (const Env& env : {defaults, workload.env}) lay(env, "the " + plugin->name() + " plugin");
    return workload;
  }

  // Adds a fabric's variables, and returns its plugin's workload for this node. With `site_comes_first`, the fixed
  // variables in the plugin's description do not override the site's or the user's.
  Workload lay_fabric(const Selection& selection, bool site_comes_first) {
    const Description& fabric = selection.plugin->description();
    const std::string origin = "the " + fabric.name + " plugin";
    ScriptEnv script = script_env(facts_, fabric);
    // The job's share of the GPUs is for its scheduler or its user to decide.
    for (const std::string& name : selection.choice.gpu_vendors->of(facts_).gpus.visible_env) script.env.erase(name);
    std::vector<std::string> unwanted = fabric.unset_env;
    unwanted.insert(unwanted.end(), script.unset.begin(), script.unset.end());
    for (const std::string& pattern : unwanted) {
      std::erase_if(result_.env, [&](const auto& entry) {
        // A variable from nccl.conf cannot be unset, because NCCL reads that file itself.
        const auto setting = facts_.site_settings.find(entry.first);
        const bool inherited = setting != facts_.site_settings.end() && setting->second.file.empty();
        if (!inherited || !matches(pattern, entry.first)) return false;
        result_.origins[entry.first] = origin;
        return true;
      });
      result_.unset.push_back(pattern);
    }
    lay(script.env, script.path);
    std::ranges::copy(script.library_folders, std::back_inserter(result_.library_folders));
    Env given = chosen_;
    for (const auto& [name, value] : script.env) {
      if (!request_.settings.env.contains(name)) given[name] = value;
    }
    for (const auto& [name, value] : fabric.env) {
      if (site_comes_first && given.contains(name)) continue;
      lay({{name, value}}, origin);
      if (!fabric.fallback) needed_by_fabric_.insert(name);
    }
    Workload workload = selection.plugin->workload({.node = facts_,
                                                    .detection = selection.on_nodes[node_],
                                                    .parameters = selection.choice.parameters,
                                                    .env = given});
    lay(workload.env, origin);
    return workload;
  }

  // NCCL sends on the receiver's rail if it may relay through another GPU (PXN), or if NCCL_CROSS_NIC is 0. Disabling
  // PXN also overrides NCCL_P2P_PXN_LEVEL.
  void lay_cross_rail() {
    const std::string origin = "--cross-rail";
    require({{"NCCL_PXN_DISABLE", "1"}}, origin);
    if (trim(value_of(result_.env, "NCCL_CROSS_NIC")) == "0") require({{"NCCL_CROSS_NIC", "2"}}, origin);
  }

  // With neither P2P nor shared memory, NCCL treats each GPU as a node of its own. The check has already turned off
  // NVLS and MNNVL. Ring loads every NIC alike, so that the figures of different nodes can be compared.
  void lay_through_nics() {
    const std::string origin = "--through-nics";
    lay({{"NCCL_P2P_DISABLE", "1"}, {"NCCL_SHM_DISABLE", "1"}, {"NCCL_NET_DISABLE_INTRA", "0"}}, origin);
    if (!traits_of(request_.check.collective).point_to_point) lay({{"NCCL_ALGO", "Ring"}}, origin);
  }

  RankEnv finish() {
    const Settings& settings = request_.settings;
    for (const auto& [name, value] : settings.env) {
      // A variable with no origin was added by `localize` or `sweep`, and not by the user.
      const std::string origin = settings.env_origins.contains(name) ? settings.env_origins.at(name) : "the search";
      refuse_if_fixed(name, value, origin);
      result_.env[name] = value;
      result_.origins[name] = origin;
    }
    const Env before_logging = result_.origins;
    lay(logging_env(), "the transport's proof");
    // The log is read from each rank's stderr, so override any log file that nccl.conf names.
    lay({{"NCCL_DEBUG_FILE", "/dev/stderr"}}, "the transport's proof");
    for (const auto& [name, value] : chosen_) {
      if (name == "NCCL_HOSTID") continue;
      note_override(name, value,
                    settings.env.contains(name) ? before_logging.at(name) : origin_of(facts_.site_settings.at(name)));
    }
    std::erase_if(result_.origins, [&](const auto& entry) { return !result_.env.contains(entry.first); });
    return std::move(result_);
  }

 private:
  void refuse_if_fixed(const std::string& name, const std::string& value, const std::string& origin) const {
    const std::string old = value_of(result_.env, name);
    if (fixed_by_ == nullptr || !is_fixed(*fixed_by_, name) || old == value) return;
    refuse_fixed(*fixed_by_,
                 origin + " changes " + name + " from " + (old.empty() ? "its default" : old) + " to " + value);
  }

  // Like `lay`, for variables without which the run would not be the one that was asked for.
  void require(const Env& env, const std::string& origin) {
    for (const auto& [name, value] : env) refuse_if_fixed(name, value, origin);
    lay(env, origin);
  }

  void note_override(const std::string& name, const std::string& value, const std::string& origin) {
    const auto given = result_.env.find(name);
    if (given != result_.env.end() && given->second == value) return;
    const std::string change = given == result_.env.end() ? "removed" : "replaced by " + given->second;
    // Warn if the setting can disable the fabric: the site's own jobs still have it, even though this check passes.
    const bool matters = needed_by_fabric_.contains(name) || (name == "NCCL_NET" && lower(value) == "socket" &&
                                                              request_.check.proves == Check::Proves::network &&
                                                              !request_.selection.plugin->description().fallback);
    result_.overrides.push_back({.setting = name + "=" + value + ", from " + origin,
                                 .change = change + " for " + result_.origins.at(name),
                                 .severity = matters ? Severity::warning : Severity::info});
  }

  const PlanRequest& request_;
  std::size_t node_;
  const NodeFacts& facts_;
  Env chosen_;
  std::set<std::string> needed_by_fabric_;
  const Description* fixed_by_ = nullptr;
  RankEnv result_;
};

}  // namespace

Env chosen_env(const NodeFacts& node, const Settings& settings) {
  Env env = settings.env;
  env.merge(site_env(node));
  return env;
}

RankEnv nccl_env(const PlanRequest& request, std::size_t node, const PlannedJob& planned) {
  const Floors& floors = planned.floors;
  const Description& fabric = request.selection.plugin->description();
  const bool as_training = request.check.proves == Check::Proves::no_fallback;
  const std::string check = "the check " + request.check.name;
  Layers layers(request, node);
  const Workload of_gpus = layers.lay_gpus();
  for (const Selection& companion : request.companions) layers.lay_fabric(companion, true);
  Workload workload;
  // If detection found only sockets, do not force them on a check that runs like a training job: NCCL may find a
  // network that no plugin knows.
  if (!as_training || request.selection.named() || !fabric.fallback)
    workload = layers.lay_fabric(request.selection, as_training && !fabric.fallback);
  // Pin the plain fabric, or the site's NCCL_NET or default plugin would bring back the one that refines it.
  if (request.selection.refinement_unused && !request.settings.env.contains("NCCL_NET")) workload.pin_env.reset();
  Env pinned = of_gpus.pin_env.value_or(workload.pin_env.value_or(fabric.pin_env));
  // A fabric pins the algorithm of an all-reduce. NCCL fails another collective that cannot use that algorithm.
  if (request.check.collective != Collective::all_reduce) pinned.erase("NCCL_ALGO");
  const auto features =
      feature_env(fabric, request.selection.choice.parameters, request.check, static_cast<int>(planned.nodes.size()));
  if (features) layers.lay(*features, "the recipe's parameters");
  const auto of_baseline = std::ranges::find_if(fabric.features, [&](const FabricFeature& feature) {
    return !floors.baseline_algorithm.empty() && value_of(feature.env, "NCCL_ALGO") == floors.baseline_algorithm;
  });
  if (of_baseline != fabric.features.end()) {
    layers.lay(of_baseline->env, "the baseline");
  } else if (!features && !as_training) {
    layers.lay(pinned, check);
  }
  layers.fix(fabric);
  layers.lay(request.check.env, check);
  if (crosses_rails(request.check, request.settings)) layers.lay_cross_rail();
  if (planned.through_nics) layers.lay_through_nics();
  if (request.settings.prefers_ring && !features && !script_env(request.nodes[node], fabric).env.contains("NCCL_ALGO"))
    layers.lay({{"NCCL_ALGO", "Ring"}}, "the search");
  if (!floors.baseline_algorithm.empty()) layers.lay({{"NCCL_ALGO", floors.baseline_algorithm}}, "the baseline");
  if (!floors.stated && floors.baseline.empty() && floors.derived.floor && floors.derived.needs_ring)
    layers.lay({{"NCCL_ALGO", "Ring"}}, "the derived floor");
  RankEnv result = layers.finish();
  result.nics = std::move(workload.nics);
  return result;
}

std::vector<Finding> report_overrides(const std::map<Override, std::vector<std::string>>& hosts_by_override) {
  std::vector<Finding> findings;
  findings.reserve(hosts_by_override.size());
  for (const auto& [one, hosts] : hosts_by_override) {
    findings.push_back({.id = "env.overridden"_id,
                        .severity = one.severity,
                        .message = one.setting + " on " + fold_hosts(hosts) + ", is " + one.change,
                        .remedy = one.severity == Severity::warning
                                      ? "The site's own jobs still have this setting, so they might not use the "
                                        "fabric. To test with the setting in place, use --check " +
                                            default_nccl_check().name + "."
                                      : ""});
  }
  return findings;
}

}  // namespace fabricgate::plan
