#include "cli/commands/render_request.hpp"

#include <sys/utsname.h>

#include <cmath>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "cli/cluster_options.hpp"
#include "cli/commands/render_env.hpp"
#include "cli/commands/render_program.hpp"
#include "cli/options.hpp"
#include "cluster/manifests/patch.hpp"
#include "cluster/manifests/pyxis.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "plan/plan.hpp"

namespace fabricgate::cli {
namespace {

constexpr int most_per_node = 256;
// Kubernetes operators add suffixes to the job's name to make pod names, which are limited to 63 characters.
constexpr std::size_t longest_job_name = 40;
constexpr double default_job_seconds = 30 * 60;
constexpr double most_job_seconds = 30 * 24 * 3600;

[[noreturn]] void ask_for(const std::string& flag, const std::string& what) {
  throw Error("input.option"_id, "render does not query a cluster, so it needs " + what, "Give " + flag + ".");
}

const Check& one_check(const plan::Request& request) {
  const std::vector<const Check*> checks = plan::checks_to_run(request, true);
  if (checks.size() == 1) return *checks.front();
  std::vector<std::string> names(checks.size());
  std::ranges::transform(checks, names.begin(), &Check::name);
  throw Error("input.option"_id, "a workload runs only one check, but several were requested: " + join(names),
              "Render each with its own --check.");
}

// The fabrics that the workload uses, starting with the fabric that the check tests. The training-style check
// (Proves::no_fallback) also uses any named fabric of another class.
Fabrics fabrics_for(const plan::Request& request, const Check& check) {
  if (check.engine == Engine::plugin) return {&request.registry.find(check.plugin, check.name).description()};
  Fabrics fabrics;
  const auto add = [&fabrics](const Choice& choice) {
    if (choice.plugin != nullptr && !choice.plugin->description().benchmark &&
        !has(fabrics, &choice.plugin->description()))
      fabrics.push_back(&choice.plugin->description());
  };
  add(request.choices.for_check(check));
  if (check.proves == Check::Proves::no_fallback) {
    for (const Check& other : all_checks()) {
      if (other.fabric_class != check.fabric_class && other.collective == check.collective)
        add(request.choices.for_check(other));
    }
    add(request.choices.overall());
  }
  if (fabrics.empty()) ask_for("--fabric", "a fabric of class " + check.fabric_class + " for " + check.name);
  return fabrics;
}

// nccl-tests installs its programs side by side, and their names differ only in the collective.
std::string benchmark_path(const Arguments& arguments, const Image& image, Collective collective) {
  std::string path =
      arguments.text("benchmark").value_or(image.benchmark.empty() ? "all_reduce_perf" : image.benchmark);
  const std::string_view usual = name_of(Collective::all_reduce);
  const std::size_t at = path.find(usual, path.rfind('/') + 1);
  if (at != std::string::npos) return path.replace(at, usual.size(), name_of(collective));
  if (collective == Collective::all_reduce || arguments.has("benchmark")) return path;
  ask_for("--benchmark", "the path of " + std::string(name_of(collective)) + "_perf in the image");
}

void warn_of_one_host(const Check& check, const cluster::Rendering& rendering, std::vector<Finding>& notes) {
  if (rendering.nodes != 1) return;
  if (check.proves == Check::Proves::network || check.proves == Check::Proves::domain) {
    notes.push_back(
        {.id = "run.one-host"_id,
         .severity = Severity::warning,
         .message = check.name + " tests the links between hosts, so it cannot pass on one node",
         .remedy = "Give it two nodes or more, or use --check " + default_nccl_check(check.collective).name + "."});
  } else if (rendering.cross_rail) {
    notes.push_back({.id = "rails.single"_id,
                     .severity = Severity::warning,
                     .message = "one node has no path between rails for --cross-rail to test"});
  }
}

std::string read_name(const Arguments& arguments) {
  std::string name = arguments.text("name").value_or("fabricgate-" + random_hex(3));
  if (!config::is_dns_label(name) || name.front() < 'a' || name.size() > longest_job_name) {
    refuse_option("name", "it must be at most " + std::to_string(longest_job_name) +
                              " lower-case letters, digits and inner dashes, and start with a letter");
  }
  return name;
}

std::string read_architecture(const Arguments& arguments) {
  const std::string word = arguments.one_of("arch", {"x86_64", "amd64", "aarch64", "arm64"}).value_or("");
  return word == "amd64" ? "x86_64" : word == "arm64" ? "aarch64" : word;
}

void size_job(const Arguments& arguments, const plan::Request& request, cluster::Rendering& rendering) {
  cluster::PodShape& pod = rendering.pod;
  if (const auto list = arguments.text("nodes")) pod.nodes = expand_hosts(*list);
  const int named = static_cast<int>(pod.nodes.size());
  const int most = request.recipe.placement.max_nodes.value_or(named);
  rendering.nodes = arguments.count("num-nodes", max_hosts).value_or(named > 0 ? std::min(named, most) : most);
  if (rendering.nodes == 0) ask_for("--num-nodes or --nodes", "the number of nodes");
  if (named > 0 && rendering.nodes > named) refuse_option("num-nodes", "--nodes names only " + counted(named, "node"));

  if (rendering.engine == Engine::plugin) return;
  if (rendering.engine == Engine::host) {
    if (arguments.text("gpus-per-node") != "0") pod.gpus = arguments.count("gpus-per-node", most_per_node).value_or(0);
    rendering.ranks_per_node = request.settings.ranks_per_node.value_or(rendering.nodes == 1 ? 2 : 1);
    return;
  }
  if (!arguments.has("gpus-per-node")) ask_for("--gpus-per-node", "the number of GPUs on each node");
  pod.gpus = *arguments.count("gpus-per-node", most_per_node);
  rendering.ranks_per_node = request.settings.ranks_per_node.value_or(pod.gpus);
  if (rendering.ranks_per_node > pod.gpus) refuse_option("ranks-per-node", "it must not exceed --gpus-per-node");
}

// The NICs in each node, according to the recipe, or else to the platform that the node selector names.
std::optional<int> expected_nics(const plan::Request& request, const Description& fabric,
                                 const cluster::PodShape& pod) {
  if (request.recipe.expect.nics) return request.recipe.expect.nics->value;
  const NodeFacts node{.instance_type = value_of(pod.node_selector, cluster::instance_type_label)};
  const Platform* platform = request.choices.requirements->references.find_platform(node);
  const bool known = platform != nullptr && platform->expect.nics && has(platform->fabrics, fabric.name);
  return known ? std::optional(platform->expect.nics->value) : std::nullopt;
}

void count_devices(const Arguments& arguments, const plan::Request& request, const Fabrics& fabrics,
                   cluster::PodShape& pod, std::vector<Finding>& notes) {
  const auto stated = arguments.count("devices-per-node", most_per_node);
  if (stated &&
      std::ranges::count(pod.devices, ResourceKind::domain, &config::DeviceRequest::kind) == std::ssize(pod.devices)) {
    notes.push_back(
        {.id = "render.device-count"_id,
         .severity = Severity::warning,
         .message = "--devices-per-node has no effect, because the pods ask for no NIC by count",
         .remedy = "`fabricgate plugins show " + fabrics.front()->name + "` lists the fabric's parameters."});
  }
  for (config::DeviceRequest& device : pod.devices) {
    if (device.kind == ResourceKind::domain) continue;
    if (stated) device.count = stated;
    if (device.count || (request.recipe.placement.resources && device.kind == ResourceKind::claim)) continue;
    if (request.recipe.placement.resources) ask_for("--devices-per-node", "a count of " + device.name);
    for (const Description* fabric : fabrics) {
      const auto declared = std::ranges::find(fabric->resources, device.name, &Resource::name);
      if (declared == fabric->resources.end()) continue;
      device.count = declared->default_count;
      if (declared->shared) continue;
      // A device plugin offers one unit for each NIC, but a DRA driver may offer several.
      const bool counts_nics = device.kind == ResourceKind::extended && !fabric->benchmark;
      const std::optional<int> expected = counts_nics ? expected_nics(request, *fabric, pod) : std::nullopt;
      if (expected) device.count = expected;
      const bool guessed = counts_nics && !expected;
      notes.push_back(
          {.id = "render.device-count"_id,
           .severity = guessed ? Severity::warning : Severity::info,
           .message = "each pod asks for " + std::to_string(*device.count) + " of " + device.name +
                      (guessed ? ", but a node may have many more, and only these would be measured" : "")});
    }
  }
}

bool uses_host_network(const cluster::PodShape& pod) {
  return cluster::patched_setting(pod, "hostNetwork") == true;
}

void prepare_pod(const Arguments& arguments, const config::Placement& placement, const Fabrics& fabrics,
                 const GpuSupport& gpus, cluster::Rendering& rendering) {
  cluster::PodShape& pod = rendering.pod;
  if (pod.image.empty()) ask_for("--image", "an image; the plugin " + fabrics.front()->name + " declares none");
  pod.labels = {{"app.kubernetes.io/name", "fabricgate"}, {"app.kubernetes.io/instance", pod.name}};
  for (const std::string& node : pod.nodes) {
    if (!config::is_dns_name(node)) refuse_option("nodes", "\"" + node + "\" is not a valid node name");
  }
  pod.gpu_source.name = gpus.resource;
  if (arguments.has("gpus-by-claim") || placement.gpu_kind == ResourceKind::claim) {
    if (gpus.device_class.empty())
      throw Error("input.option"_id, gpus.resource + " has no DRA driver that fabricgate knows",
                  "Take the GPUs from the device plugin.");
    pod.gpu_source = {ResourceKind::claim, gpus.device_class};
  }
  pod.gang_size = rendering.nodes;
  pod.dra_version = arguments.one_of("dra-version", {"v1", "v1beta2", "v1beta1"}).value_or("v1");
  if (pod.gpus > 0) pod.tolerations.push_back({.key = gpus.resource, .effect = "NoSchedule"});
  // Use the pod network for NCCL's set-up, because the fabric's own interfaces may have no route to the other pods.
  if (rendering.engine == Engine::nccl && !uses_host_network(pod)) pod.env.emplace("NCCL_SOCKET_IFNAME", "eth0");
  for (const Description* fabric : fabrics) {
    for (const Resource& resource : fabric->resources) {
      if (!resource.node_label.empty()) rendering.domain_labels.push_back(resource.node_label);
    }
  }
}

void add_from_plugins(const plan::Request& request, const Fabrics& fabrics, cluster::Rendering& rendering) {
  cluster::PodShape& pod = rendering.pod;
  std::vector<const config::Plugin*> plugins;
  for (const Description* fabric : fabrics) plugins.push_back(&request.registry.find(fabric->name, "render"));
  if (const GpuVendor& vendor = request.choices.gpu_vendors->usual();
      vendor.plugin != nullptr && rendering.engine == Engine::nccl) {
    plugins.push_back(vendor.plugin);
    rendering.gpu_libraries = vendor.gpus.libraries;
  }
  for (const config::Plugin* plugin : plugins) {
    const PodAdditions additions = plugin->pod_additions({.rendered = true,
                                                          .requested = true,
                                                          .labels = pod.node_selector,
                                                          .gpus = pod.gpus,
                                                          .parameters = request.choices.parameters});
    cluster::add_to_pod(additions, pod);
    if (request.recipe.placement.resources) continue;
    for (const Resource& one : additions.resources)
      pod.devices.push_back({one.kind, one.name, one.default_count, one.manifest});
  }
}

void prepare_agents(const Description& fabric, cluster::Rendering& rendering) {
  rendering.secret = random_hex(16);
  rendering.provider = fabric.provider;
  if (rendering.engine == Engine::host && fabric.provider.empty()) {
    refuse_option("engine", "the host engine cannot use " + fabric.name + ", which names no libfabric provider");
  }
}

// An image that is built in the usual way has only the architecture of the machine that built it.
void choose_agent_image(const std::string& architecture, cluster::PodShape& pod, std::vector<Finding>& notes) {
  if (pod.agent_image.empty()) {
    pod.agent_image = default_agent_image();
    notes.push_back({.id = "render.agent-image"_id,
                     .severity = Severity::warning,
                     .message = "the agent comes from " + pod.agent_image +
                                ", which you must build from the Containerfile for " +
                                (architecture.empty() ? "the nodes' architecture" : architecture)});
  } else if (utsname system{}; !architecture.empty() && uname(&system) == 0 && architecture != system.machine) {
    notes.push_back({.id = "render.agent-image"_id,
                     .severity = Severity::info,
                     .message = pod.agent_image + " must be built for " + architecture +
                                ", but an image built on this machine is only for " + system.machine + " by default"});
  }
}

void prepare_mpi(const Image& image, cluster::Rendering& rendering, std::vector<Finding>& notes) {
  if (uses_host_network(rendering.pod)) {
    throw Error("input.pod-patch"_id, "with hostNetwork, the workers' sshd would need the node's own port 22",
                "Use --as job, which needs no sshd.");
  }
  if (rendering.pod.image != image.reference) {
    notes.push_back({.id = "render.own-image"_id,
                     .severity = Severity::info,
                     .message = "the image must have ssh, sshd, " + rendering.mpirun + " and " + rendering.benchmark});
  } else if (!image.has_sshd) {
    rendering.installs_sshd = true;
    notes.push_back(
        {.id = "render.no-sshd"_id,
         .severity = Severity::warning,
         .message = image.reference + " has no sshd, so the workers download it with apt-get as they start"});
  }
}

// #SBATCH lines do not follow shell quoting rules, so allow only values that need no quoting.
void prepare_slurm(const Arguments& arguments, cluster::Rendering& rendering) {
  for (const char* flag : {"pod-patch", "gang", "queue"}) {
    if (arguments.has(flag)) refuse_option(flag, "it is for Kubernetes, and has no effect on --as sbatch");
  }
  const auto direct = [&rendering](const std::string& flag, const std::string& directive, const std::string& value) {
    const auto plain = [](char letter) {
      return std::isalnum(static_cast<unsigned char>(letter)) != 0 || has(std::string_view("-_.,"), letter);
    };
    if (!std::ranges::all_of(value, plain)) refuse_option(flag, "\"" + value + "\" is not a valid Slurm name");
    if (!value.empty()) rendering.sbatch_options[directive] = value;
  };
  for (const char* flag : {"partition", "account", "reservation"})
    direct(flag, flag, arguments.text(flag).value_or(""));
  direct("nodes", "nodelist", join(rendering.pod.nodes, ","));
  direct("recipe", "exclude", join(rendering.pod.excluded_nodes, ","));
  rendering.srun_arguments = arguments.all("srun-arg");
}

}  // namespace

std::string default_agent_image() {
  return "localhost/fabricgate:" + version();
}

cluster::Rendering read_rendering(const Invocation& invocation, const std::string& form, std::vector<Finding>& notes) {
  const Arguments& arguments = invocation.arguments;
  require_one_collective(arguments);
  const plan::Request request = read_request(invocation);
  notes = request.recipe.notes;
  const Check& check = one_check(request);
  if (check.engine == Engine::host && form != "job")
    refuse_option("as", form + " runs the standard " + std::string(name_of(check.collective)) +
                            "_perf; for the host engine, use --as job");
  if (check.engine == Engine::plugin && form != "job" && form != "sbatch")
    refuse_option("as",
                  form + " runs across nodes, but " + check.name + " runs on each node separately; use job or sbatch");
  const Fabrics fabrics = fabrics_for(request, check);
  const cluster::ClusterOptions options = read_cluster_options(arguments, request.recipe);

  // Slurm uses a container only if one is asked for.
  const bool on_bare_nodes = form == "sbatch" && (options.image.empty() || options.image == cluster::no_image);
  const GpuVendor& vendor = request.choices.gpu_vendors->usual();
  const Image image = on_bare_nodes ? Image() : cluster::image_for(*fabrics.front(), vendor, check.engine);
  cluster::Rendering rendering{
      .pod = on_bare_nodes ? cluster::PodShape{.excluded_nodes = options.placement.excluded_nodes}
                           : cluster::shape_for(options, image, fabrics, read_architecture(arguments)),
      .engine = check.engine,
      .collective = check.collective,
      .sweep = sweep_for(check.engine, request.settings),
      .seconds = static_cast<int>(
          std::ceil(std::min(arguments.seconds("timeout").value_or(default_job_seconds), most_job_seconds))),
      .cross_rail = plan::crosses_rails(check, request.settings),
      .lanes = request.settings.lanes.value_or(0),
      .mpirun = arguments.text("mpirun").value_or(image.mpirun.empty() ? "mpirun" : image.mpirun)};
  if (form != "job") rendering.benchmark = benchmark_path(arguments, image, check.collective);
  cluster::PodShape& pod = rendering.pod;
  pod.name = pod.run = read_name(arguments);
  size_job(arguments, request, rendering);
  rendering.sweep = fit_to_ranks(rendering.sweep, check.collective, rendering.nodes * rendering.ranks_per_node);
  set_rank_env(request, check, fabrics, rendering, notes);
  warn_of_one_host(check, rendering, notes);

  if (!request.settings.nics.empty()) {
    notes.push_back({.id = "recipe.not-followed"_id,
                     .severity = Severity::warning,
                     .message = "a rendered workload cannot be limited to the NICs " + join(request.settings.nics),
                     .remedy = "Use --env to set the variable that chooses NICs, such as NCCL_IB_HCA."});
  }

  if (check.engine == Engine::plugin) prepare_program(arguments, request, check, rendering, notes);
  if (form == "sbatch") {
    prepare_slurm(arguments, rendering);
    return rendering;
  }
  add_from_plugins(request, fabrics, rendering);
  prepare_pod(arguments, options.placement, fabrics, vendor.gpus, rendering);
  count_devices(arguments, request, fabrics, pod, notes);
  if (check.engine == Engine::plugin) return rendering;
  if (form == "job") {
    prepare_agents(*fabrics.front(), rendering);
    choose_agent_image(read_architecture(arguments), pod, notes);
  } else {
    prepare_mpi(image, rendering, notes);
  }
  return rendering;
}

}  // namespace fabricgate::cli
