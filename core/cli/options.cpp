#include "cli/options.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/install.hpp"
#include "cli/launchers.hpp"
#include "config/recipe/nic_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/device_list.hpp"
#include "model/stored/stored.hpp"

namespace fabricgate::cli {
namespace {

const std::vector<Option>& all_options() {
  static const std::vector<Option> options{
      {"fabric", "NAME", "the fabric to test, or auto to detect it; overrides AICR_NCCL_FABRIC and the recipe"},
      {"gpu-vendor", "NAME", "use only this vendor's GPUs: nvidia, or the name of a GPU plugin; overrides the recipe"},
      {"recipe", "FILE",
       "a recipe of checks, floors and fabric, in AICR's format; or a built-in recipe's name, such as any. "
       "Each further recipe is laid over the ones before it",
       true},
      {"check", "NAME",
       "the check: nccl-all-reduce-bw, nccl-all-reduce-bw-net, nccl-all-reduce-bw-nvls, host-all-reduce-bw, "
       "one of these with another collective, such as nccl-alltoall-bw-net, or a plugin's own",
       true},
      {"collective", "NAME", "the collective: " + join(runnable_collectives()) + " (default all_reduce)"},
      {"cross-rail", "", "run an all-to-all that also uses the paths between rails"},
      {"lanes", "N", "host engine: threads for each NIC (default: by the NIC's rate and the node's cores)"},
      {"profile", "NAME|FILE", "the fabric's intended design; without it, each setting is compared with the majority"},
      {"platforms", "FILE",
       "a file of your own platforms, GPUs, NICs and link thresholds; overrides FABRICGATE_PLATFORMS and the built-in "
       "ones"},
      {"min-busbw", "GB/s", "the lowest busbw that passes, with no tolerance; overrides every other floor"},
      {"baseline", "FILE", "compare every size with this baseline; it also sets the floor, if none is stated"},
      {"line-rate", "Gb/s", "the required total rate of one node's compute NICs; overrides the recipe's network-gbps"},
      {"engine", "NAME", "what runs the collective: nccl, or host, which needs no GPU"},
      {"launcher", "NAME", "how nodes are reached: " + join(launcher_names())},
      {"nodes", "LIST", "the nodes, as in gpu01,gpu02 or gpu[01-04]"},
      {"num-nodes", "N", "how many nodes to use"},
      {"hostfile", "FILE", "ssh: a file with one node on each line"},
      {"ssh-command", "CMD",
       "ssh: use CMD instead of ssh; it is run as CMD HOST REMOTE-COMMAND, with no options added"},
      {"partition", "NAME", "slurm: the partition"},
      {"account", "NAME", "slurm: the account"},
      {"reservation", "NAME", "slurm: the reservation"},
      {"salloc-arg", "ARG", "slurm: an extra argument for salloc, as in --salloc-arg=--qos=high", true},
      {"srun-arg", "ARG", "slurm: an extra argument for srun, as in --srun-arg=--container-mounts=/a:/a", true},
      {"image", "IMAGE", "the container image, instead of the recipe's or the plugin's; slurm: none for no container"},
      {"agent-image", "IMAGE", "kubernetes: take the agent from this image, instead of copying it into each pod"},
      {"namespace", "NAME", "kubernetes: the namespace; overrides the context's namespace"},
      {"context", "NAME", "kubernetes: the kubeconfig context to use"},
      {"kubeconfig", "FILE", "kubernetes: the kubeconfig file; overrides KUBECONFIG"},
      {"node-selector", "K=V,...", "kubernetes: use only nodes with these labels", true},
      {"toleration", "K[=V]:EFFECT", "kubernetes: a taint to tolerate, or * for all", true},
      {"image-pull-secret", "NAME", "kubernetes: a Secret in the namespace, for pulling images", true},
      {"pod-patch", "FILE", "kubernetes: changes to merge into each pod, such as its CPU and memory, as YAML or JSON",
       true},
      {"gang", "NAME", "kubernetes: start the pods as one group under kueue, volcano or kai"},
      {"queue", "NAME", "kubernetes: the queue for --gang"},
      {"strict", "", "fail if a node that should be tested cannot be, for example because it is cordoned or busy"},
      {"stage", "NAME[=DIR]", "simulate a node of that name on this machine, with the captured sys/ and dev/ in DIR",
       true},
      {"root", "DIR|FILE",
       "instead of this machine, read a captured sys/, dev/ and proc/, or a file from doctor --capture"},
      {"nics", "LIST", "the compute NICs, as in mlx5_0,mlx5_1 or mlx5_[0-7]", true},
      {"min-bytes", "SIZE", "the smallest buffer size (default 1K)"},
      {"max-bytes", "SIZE", "the largest buffer size (default 16G for the nccl engine, 64M for host)"},
      {"iterations", "N", "timed operations for each size (default 20; the host engine runs fewer if they are slow)"},
      {"ranks-per-node", "N", "ranks on each node (default one per GPU; for the host engine 1, or 2 on a single node)"},
      {"env", "NAME=VALUE", "set an environment variable for the ranks", true},
      {"timeout", "TIME", "the time limit for the whole command (default 30m)"},
      {"hang-timeout", "TIME", "stop the run if the ranks make no progress for this long (default 5m)"},
      {"round-timeout", "TIME", "fail a group of nodes whose test takes longer than this (default 2m)"},
      {"topology", "SOURCE", "also test the switches: a topology.conf or YAML file, slurm, kubernetes or cliques"},
      {"topology-name", "NAME", "the topology to use, if Slurm's topology.yaml has several"},
      {"topology-label", "KEY", "kubernetes: the node labels that name the switches, from the leaf up", true},
      {"drain", "",
       "slurm, kubernetes: drain or cordon the faulty nodes; with --from, put back those that are cleared"},
      {"max-drain", "N", "change no node if more than N are faulty (default a quarter of the nodes, from 1 to 4)"},
      {"out", "DIR", "save result.json and any raw evidence in this folder"},
      {"textfile", "FILE", "also write the metrics to this file, for node_exporter's textfile collector"},
      {"state", "FILE", "the file that keeps the last reading of this node's links"},
      {"hold", "TIME", "keep reporting a flap, a burst of errors or an Xid for this long after it was seen"},
      {"format", "NAME", ""},
      {"plugin-dir", "DIR", "an extra folder of plugins, searched after FABRICGATE_PLUGIN_PATH", true},
      {"verbose", "", "log each step on standard error"},
      {"help", "", "show this help"}};
  return options;
}

std::optional<double> read_line_rate(const Arguments& arguments) {
  if (!arguments.has("line-rate")) return std::nullopt;
  const auto rate = to_number<double>(trim(*arguments.text("line-rate")));
  if (!rate || !(*rate > 0 && *rate < 1e9)) refuse_option("line-rate", "it must be a number of Gb/s, such as 3200");
  return rate;
}

std::optional<double> read_floor(const Arguments& arguments) try {
  return arguments.has("min-busbw") ? std::optional(config::parse_floor(*arguments.text("min-busbw"))) : std::nullopt;
} catch (const std::invalid_argument& error) {
  refuse_option("min-busbw", error.what());
}

Settings read_settings(const Arguments& arguments, const config::Recipe& recipe) {
  Settings settings{.min_bytes = arguments.has("min-bytes") ? arguments.size("min-bytes") : recipe.min_bytes,
                    .max_bytes = arguments.has("max-bytes") ? arguments.size("max-bytes") : recipe.max_bytes,
                    .iterations = arguments.count("iterations", 1000000),
                    .ranks_per_node = arguments.count("ranks-per-node", 256),
                    .min_busbw = read_floor(arguments),
                    .nics = arguments.has("nics") ? read_nics(arguments) : recipe.nics,
                    .env = recipe.env,
                    .nics_origin = arguments.has("nics") ? "--nics" : recipe.path,
                    .cross_rail = arguments.has("cross-rail"),
                    .lanes = arguments.count("lanes", most_lanes),
                    .through_nics = arguments.has("through-nics")};
  // A report shows NCCL's names, such as mlx5_0_dma for the Data Direct form of mlx5_0.
  for (std::string& nic : settings.nics) nic = judge::rdma_device_name(nic);
  for (const auto& [name, value] : recipe.env) settings.env_origins[name] = recipe.path;
  // Flags override the recipe. So if --min-bytes is above the recipe's maximum, raise that maximum to match. Likewise,
  // --max-bytes can lower the recipe's minimum.
  if (settings.min_bytes && settings.max_bytes && settings.min_bytes > settings.max_bytes) {
    if (!arguments.has("min-bytes") && arguments.has("max-bytes")) settings.min_bytes = settings.max_bytes;
    if (arguments.has("min-bytes") && !arguments.has("max-bytes")) settings.max_bytes = settings.min_bytes;
  }
  settings.hang_seconds = arguments.seconds("hang-timeout").value_or(settings.hang_seconds);
  for (const std::string& entry : arguments.all("env")) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string::npos || !config::is_variable_name(entry.substr(0, equals))) {
      refuse_option("env", "\"" + entry + "\" is not NAME=VALUE");
    }
    settings.env[entry.substr(0, equals)] = entry.substr(equals + 1);
    settings.env_origins[entry.substr(0, equals)] = "--env";
  }
  sweep_for(Engine::host, settings);
  return settings;
}

std::vector<Collective> read_collectives(const Arguments& arguments) {
  std::vector<Collective> collectives;
  for (const std::string& name : arguments.list("collective")) {
    const std::optional<Collective> collective = find_collective(name);
    if (!collective || !traits_of(*collective).runs)
      refuse_option("collective", "\"" + name + "\" is not one of " + join(runnable_collectives()));
    if (!has(collectives, *collective)) collectives.push_back(*collective);
  }
  return collectives;
}

// A check's name includes its collective, so --collective can only repeat what --check says.
std::vector<const Check*> read_checks(const Arguments& arguments, const std::vector<Collective>& collectives) {
  std::vector<const Check*> checks;
  std::vector<Collective> named;
  for (const std::string& name : arguments.list("check")) {
    const Check* check = find_check(name);
    if (check == nullptr) refuse_option("check", unknown_check_message(name));
    if (!has(checks, check)) checks.push_back(check);
    if (!has(named, check->collective)) named.push_back(check->collective);
  }
  if (checks.empty() || collectives.empty() || std::ranges::is_permutation(named, collectives)) return checks;
  throw Error("input.option"_id,
              "--collective " + join(arguments.list("collective"), ",") + " contradicts --check " +
                  join(arguments.list("check"), ","),
              "Leave out --collective. A check's name includes its collective, as in nccl-alltoall-bw-net.");
}

// A file of that name if one exists, or else the built-in recipe of that name.
std::string recipe_path(const std::string& name) {
  const std::string shipped = installed("share/fabricgate/recipes/" + lower(trim(name)) + ".yaml");
  std::error_code error;
  const bool is_file = std::filesystem::exists(name, error) && !std::filesystem::is_directory(name, error);
  return !is_file && !contains(name, "/") && std::filesystem::exists(shipped, error) ? shipped : name;
}

config::Recipe read_recipe(const Arguments& arguments) {
  std::vector<std::string> sources = arguments.all("recipe");
  std::ranges::transform(sources, sources.begin(), recipe_path);
  return config::read_recipes(sources);
}

}  // namespace

std::vector<Option> options_of(const CliCommand& command) {
  std::vector<std::string> names = command.options;
  names.insert(names.end(), {"format", "plugin-dir", "verbose", "help"});
  std::vector<Option> options = command.own_options;
  std::ranges::copy_if(all_options(), std::back_inserter(options), [&](const Option& option) {
    return has(names, option.name) && std::ranges::count(command.own_options, option.name, &Option::name) == 0;
  });
  std::ranges::find(options, "format", &Option::name)->help = join(command.formats);
  return options;
}

plan::Request read_request(const Invocation& invocation, bool gates) {
  const Arguments& arguments = invocation.arguments;
  const config::Recipe recipe = read_recipe(arguments);
  plan::Request request{
      .registry = invocation.registry,
      .recipe = recipe,
      .choices = {invocation.registry, arguments.text("fabric"), environment_value("AICR_NCCL_FABRIC"), recipe},
      .settings = read_settings(arguments, recipe)};
  Requirements requirements{recipe.expect, installed_references(arguments)};
  if (const auto gbps = read_line_rate(arguments)) requirements.stated.network_gbps = {*gbps, "--line-rate"};
  if (requirements.stated.network_gbps) request.settings.line_rate_gbps = requirements.stated.network_gbps->value;
  request.choices.requirements = std::make_shared<const Requirements>(std::move(requirements));
  if (const auto vendor = arguments.text("gpu-vendor")) {
    request.choices.choose_gpu_vendor(*vendor, "--gpu-vendor");
  } else if (recipe.gpu_vendor) {
    request.choices.choose_gpu_vendor(recipe.gpu_vendor->value, recipe.gpu_vendor->origin);
  }
  std::vector<const config::Plugin*> plugins;
  for (const config::Plugin& plugin : invocation.registry.plugins) plugins.push_back(&plugin);
  for (const config::Plugin& plugin : invocation.registry.gpu_plugins) plugins.push_back(&plugin);
  request.choices.parameters = read_profile(invocation).parameters;
  request.choices.parameters.merge(config::check_parameters(recipe.parameters, plugins, "input.recipe"_id));
  const std::vector<Collective> collectives = read_collectives(arguments);
  request.checks = read_checks(arguments, collectives);
  // The checks of --check already have their collectives.
  const bool named = !request.checks.empty();
  if (!named) request.checks = recipe.checks;
  plan::choose_collectives(named ? std::vector<Collective>() : collectives, request);
  std::ranges::move(request.choices.replacements(request.checks), std::back_inserter(request.recipe.notes));
  if (const auto engine = arguments.one_of("engine", {"nccl", "host"})) {
    request.engine = *engine == "nccl" ? Engine::nccl : Engine::host;
  }
  if (const auto path = arguments.text("baseline")) request.baseline = read_baseline(*path);
  if (request.baseline) {
    for (const BaselineCheck& entry : request.baseline->checks) request.choices.unrefined.push_back(entry.shape.fabric);
  }
  if (recipe.gates_nothing && request.checks.empty() && gates) {
    throw Error("input.recipe"_id, recipe.path + " has no check that fabricgate performs, so nothing would be tested",
                "Add one such as nccl-all-reduce-bw under validation.performance.checks, or give --check.");
  }
  return request;
}

void require_one_collective(const Arguments& arguments) {
  if (read_collectives(arguments).size() > 1) refuse_option("collective", "name only one; only `run` takes a list");
}

config::Profile read_profile(const Invocation& invocation) {
  const auto name = invocation.arguments.text("profile");
  return name ? read_profile(*name, installed("share/fabricgate/profiles"), invocation.registry) : config::Profile();
}

std::vector<std::string> read_nics(const Arguments& arguments) try {
  return config::parse_nics(join(arguments.list("nics"), ","));
} catch (const std::invalid_argument& error) {
  refuse_option("nics", error.what());
}

workflow::StateOptions read_state_options(const Arguments& arguments) {
  if (arguments.has("hold") && !arguments.has("state")) refuse_option("hold", "it needs --state");
  return {.file = arguments.text("state"), .hold_seconds = arguments.seconds("hold").value_or(0)};
}

References installed_references(const Arguments& arguments) {
  std::vector<std::string> files = arguments.all("platforms");
  std::ranges::move(split(environment_value("FABRICGATE_PLATFORMS"), ":"), std::back_inserter(files));
  return config::read_references(installed("share/fabricgate/reference"), files);
}

judge::Judge installed_judge(const Invocation& invocation, const plan::Request& request) {
  return {invocation.registry, request.choices.requirements->references, installed("share/fabricgate")};
}

}  // namespace fabricgate::cli
