#include "cluster/launchers/slurm_step.hpp"

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "cluster/launchers/agent_files.hpp"
#include "cluster/manifests/shape.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {
namespace {

// Removes the options that start with one of `prefixes`, each with its value. Returns the last value.
std::optional<std::string> take_options(std::vector<std::string>& words,
                                        std::initializer_list<std::string_view> prefixes) {
  std::optional<std::string> value;
  std::vector<std::string> rest;
  bool taking = false;
  for (const std::string& word : words) {
    const bool is_option = word.starts_with('-');
    if (is_option) taking = std::ranges::any_of(prefixes, [&](std::string_view one) { return word.starts_with(one); });
    if (taking) {
      value = is_option ? word.substr(word.find('=') + 1) : word;
    } else {
      rest.push_back(word);
    }
  }
  words = std::move(rest);
  return value;
}

// The agent itself must find CUDA and NCCL in the image. The ranks get the run's other variables from the agent.
Env agent_env_in(const std::string& image, const plan::Request& request) {
  Env env;
  for (const auto& [name, value] : request.settings.env) {
    if (name.ends_with("PATH")) env[name] = value;
  }
  for (const config::Plugin& plugin : request.registry.all())
    env.merge(shape_for({.image = image}, plugin.description().image, {}, "").env);
  return env;
}

}  // namespace

SlurmSteps::SlurmSteps(const SlurmOptions& options, const plan::Request& request)
    : container_{.host_paths = request.recipe.placement.host_paths}, user_arguments_(options.step_arguments) {
  // Pyxis refuses two images.
  const std::optional<std::string> given_to_srun = take_options(user_arguments_, {"--container-image"});
  container_.image = trim(given_to_srun.value_or(options.image.value_or(request.recipe.image)));
  if (container_.image == no_image) container_.image.clear();
  if (!container_.image.empty()) container_.env = agent_env_in(container_.image, request);
}

Command SlurmSteps::agents(const std::string& job, const std::vector<std::string>& nodes,
                           Clock::time_point deadline) const {
  std::vector<std::string> arguments = user_arguments_;
  // If the job asked for a total number of GPUs (--gpus), Slurm would spread them unevenly over a step's nodes. So ask
  // for an equal number on each node.
  const std::string total = environment_value("SLURM_GPUS");
  const int gpus = to_number<int>(total.substr(total.rfind(':') + 1)).value_or(0);
  const int job_nodes = to_number<int>(environment_value("SLURM_JOB_NUM_NODES")).value_or(0);
  if (job_nodes > 0 && gpus >= job_nodes)
    arguments.insert(arguments.begin(), "--gpus-per-node=" + std::to_string(gpus / job_nodes));
  const auto left = std::chrono::ceil<std::chrono::seconds>(deadline - Clock::now()).count();
  return step(job, nodes, arguments, "listen " + std::to_string(std::clamp<std::int64_t>(left, 1, 1 << 24)) + " 0");
}

Command SlurmSteps::relay(const std::string& job, const std::string& node) const {
  // The agents' step holds the GPUs, and before Slurm 22.05 two steps cannot share them.
  std::vector<std::string> arguments = user_arguments_;
  take_options(arguments, {"--gres", "--gpu", "-G", "--tres-", "--cpus-per-gpu", "--mem-per-gpu", "--ntasks-per-gpu"});
  arguments.emplace_back("--gres=none");
  Command command = step(job, {node}, arguments, "relay");
  command.unset_env.emplace_back("SLURM_*GPU*");
  return command;
}

std::vector<Finding> SlurmSteps::warnings() const {
  std::vector<Finding> findings;
  for (const config::HostPath& path : container_.host_paths) {
    if (!container_.image.empty() || path.mount == path.path) continue;
    findings.push_back({.id = "recipe.not-followed"_id,
                        .severity = Severity::warning,
                        .message = path.path + " is not mounted at " + path.mount + ", because the run has no image",
                        .remedy = "Give --image, or use the path that the nodes have."});
  }
  return findings;
}

// Ranks inherit the agent's cores and GPUs. So the step takes each whole node with no binding, whatever per-task
// settings the job has.
Command SlurmSteps::step(const std::string& job, const std::vector<std::string>& nodes,
                         const std::vector<std::string>& more, const std::string& agent_arguments) const {
  const std::string count = std::to_string(nodes.size());
  Command command{
      .arguments = {"srun", "--jobid=" + job, "--job-name=fabricgate", "--nodes=" + count, "--ntasks=" + count,
                    "--ntasks-per-node=1", "--nodelist=" + fold_hosts(nodes, max_hosts), "--whole", "--overlap",
                    "--cpu-bind=none", "--mpi=none", "--export=ALL", "--kill-on-bad-exit=0", "--no-kill", "--wait=0"},
      .env = container_.env,
      .unset_env = {"SLURM_CPU_BIND*", "*_CPUS_PER_TASK", "SLURM_*_PER_TASK", "SLURM_NTASKS*", "SLURM_NPROCS",
                    "SLURM_GPUS", "SLURM_GPU_BIND", "SLURM_TRES_BIND", "SLURM_LABELIO", "SLURM_UNBUFFEREDIO",
                    "SLURM_STD*MODE", "SLURM_EXACT", "SLURM_EXCLUSIVE", "SLURM_HOSTFILE", "SLURM_DISTRIBUTION"}};
  std::ranges::copy(pyxis_arguments(container_), std::back_inserter(command.arguments));
  command.arguments.insert(command.arguments.end(), more.begin(), more.end());
  command.arguments.insert(command.arguments.end(), {"sh", "-c", receiving_script(agent_arguments)});
  return command;
}

}  // namespace fabricgate::cluster
