// Generates the workloads of `fabricgate render`, which users submit themselves: Kubernetes objects or a Slurm script.
#pragma once

#include "cluster/manifests/objects.hpp"
#include "model/protocol/rank.hpp"

namespace fabricgate::cluster {

struct Rendering {
  PodShape pod;  // the pod that runs ranks, with the ranks' full environment but no command yet
  int nodes = 2;
  int ranks_per_node = 1;
  Engine engine = Engine::nccl;
  Collective collective = Collective::all_reduce;
  Sweep sweep;
  int seconds = 0;  // the time limit for the run, excluding start-up
  std::vector<std::string> unset_env;
  std::vector<EnvScript> env_scripts;
  std::vector<std::string> domain_labels;  // prefer nodes that share the value of each of these labels

  // These fields are for a workload that runs fabricgate's agents.
  std::string provider;
  std::string secret;
  bool cross_rail = false;
  int lanes = 0;  // this and the next are as in RankSpec
  std::optional<GpuLibraries> gpu_libraries;

  // These fields are for a plugin's benchmark, which runs on each node independently.
  std::vector<std::string> program;
  Env shown_env;  // variables that are printed with the command, for `analyze` to read

  // These fields are for a stock program of nccl-tests, such as all_reduce_perf.
  std::string mpirun;
  std::string benchmark;
  bool installs_sshd = false;
  config::Labels sbatch_options;
  std::vector<std::string> srun_arguments;
};

// Each `*_objects` function returns a list of objects, in the order in which they must be created.
Json job_objects(const Rendering& rendering);
Json mpijob_objects(const Rendering& rendering);
Json trainjob_objects(const Rendering& rendering);

std::string sbatch_script(const Rendering& rendering);

// The template of the pods that run ranks. It places one pod on each node, and prefers nodes in the same domain.
Json rank_pod_template(const Rendering& rendering, PodShape shape);
// Makes a command source the fabric's env script first, if it has one. The pod's own variables keep their values.
std::vector<std::string> after_env_script(const Rendering& rendering, const std::vector<std::string>& command);
std::vector<std::string> benchmark_command(const Rendering& rendering);
// A command that prints the plugin's command line, and then runs it without the variables in `unset_env`.
std::vector<std::string> program_command(const Rendering& rendering);

}  // namespace fabricgate::cluster
