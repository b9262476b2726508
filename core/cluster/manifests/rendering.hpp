// A workload that the user starts: Kubernetes objects, or a script for Slurm.
#pragma once

#include "cluster/manifests/objects.hpp"
#include "model/protocol/rank.hpp"

namespace fabricgate::cluster {

struct Rendering {
  PodShape pod;  // of a node that runs ranks, with all their env and no command
  int nodes = 2;
  int ranks_per_node = 1;
  Engine engine = Engine::nccl;
  Sweep sweep;
  int seconds = 0;  // for the run itself
  std::vector<std::string> unset_env;
  std::vector<std::string> domain_labels;  // the nodes should agree in these

  // For our agents.
  std::string provider;
  std::string secret;

  // For a plugin's benchmark, which each node runs by itself.
  std::vector<std::string> program;
  Env shown_env;  // printed with the command, for `analyze` to read

  // For the stock binary.
  std::string mpirun;
  std::string benchmark;
  bool installs_sshd = false;
  config::Labels sbatch_options;
  std::vector<std::string> srun_arguments;
};

// Each gives a list of objects, in the order in which they are to be made.
Json job_objects(const Rendering& rendering);
Json mpijob_objects(const Rendering& rendering);
Json trainjob_objects(const Rendering& rendering);

std::string sbatch_script(const Rendering& rendering);

// The template of the pods that run ranks: one a node, and in one domain where they can be.
Json rank_pod_template(const Rendering& rendering, PodShape shape);
std::vector<std::string> benchmark_command(const Rendering& rendering);
// Prints a plugin's program, and starts it without the variables that it must not see.
std::vector<std::string> program_command(const Rendering& rendering);

}  // namespace fabricgate::cluster
