#include "cli/commands/render_program.hpp"

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cli {
namespace {

constexpr int most_devices = 256;

Parameters parameters_for(const Arguments& arguments, const plan::Request& request, const Description& fabric) {
  Parameters parameters = request.choices.parameters;
  for (const std::string flag : {"mpirun", "benchmark"}) {
    const auto path = arguments.text(flag);
    if (!path) continue;
    if (std::ranges::count(fabric.parameters, flag, &Parameter::name) == 0)
      refuse_option(flag, fabric.name + " has no parameter named " + flag);
    parameters[flag] = *path;
  }
  return parameters;
}

// The number of devices per node, if a flag or the recipe states it. --gpus-per-node counts the plugin's devices here.
std::optional<int> stated_devices(const Arguments& arguments, const cluster::PodShape& pod) {
  for (const char* flag : {"devices-per-node", "gpus-per-node"}) {
    if (arguments.has(flag)) return arguments.count(flag, most_devices);
  }
  return pod.devices.empty() ? std::nullopt : pod.devices.front().count;
}

}  // namespace

void prepare_program(const Arguments& arguments, const plan::Request& request, const Check& check,
                     cluster::Rendering& rendering, std::vector<Finding>& notes) {
  const config::Plugin& plugin = request.registry.find(check.plugin, check.name);
  const Description& fabric = plugin.description();
  const Settings& settings = request.settings;
  cluster::PodShape& pod = rendering.pod;
  const std::optional<int> devices = stated_devices(arguments, pod);
  if (devices && settings.ranks_per_node > devices)
    refuse_option("ranks-per-node", "it must not exceed the devices per node");
  const int usual = fabric.resources.empty() ? 0 : fabric.resources.front().default_count;
  // All that is known of the node is how many devices the pod will be given.
  const int granted = devices.value_or(pod.devices.empty() ? 0 : std::max(usual, settings.ranks_per_node.value_or(0)));
  NodeFacts node;
  node.gpus.resize(static_cast<std::size_t>(std::max(granted, 0)));
  const BenchmarkCommand command =
      plugin.command({.node = node,
                      .parameters = parameters_for(arguments, request, fabric),
                      .env = pod.env,
                      .min_bytes = settings.min_bytes,
                      .max_bytes = settings.max_bytes,
                      .iterations = settings.iterations,
                      .ranks = settings.ranks_per_node ? settings.ranks_per_node : devices});
  for (const Finding& finding : command.findings) {
    if (finding.severity == Severity::error) throw Error(finding.id, finding.message, finding.remedy);
    notes.push_back(finding);
  }
  rendering.program = command.arguments;
  for (const auto& [name, value] : command.env) pod.env[name] = value;
  for (const auto& entry : pod.env) {
    const auto fits = [&](const std::string& pattern) { return matches(pattern, entry.first); };
    if (std::ranges::any_of(fabric.probes.env, fits)) rendering.shown_env.insert(entry);
  }
  const int needed = std::max(granted, command.ranks);
  if (!pod.devices.empty() && (devices || needed > usual)) pod.devices.front().count = devices.value_or(needed);
  if (pod.image.empty() || pod.image != fabric.image.reference || !fabric.image.benchmark.empty()) return;
  notes.push_back({.id = "render.own-image"_id,
                   .severity = Severity::warning,
                   .message = pod.image + " might not have the programs that " + check.name + " runs",
                   .remedy = "Build an image that adds those programs, and give it with --image."});
}

}  // namespace fabricgate::cli
