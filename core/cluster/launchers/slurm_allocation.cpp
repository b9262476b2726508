#include "cluster/launchers/slurm_allocation.hpp"

#include <csignal>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "cluster/launchers/slurm_command.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {
namespace {

constexpr std::string_view granted_mark = "@fabricgate-job ";

// The number of GPUs to request on each node; even an exclusive job sees only the GPUs that it asks for. For named
// nodes, this is the smallest count among them. For a partition, it is the largest count, which selects the nodes with
// the most GPUs. Zero if the user's own arguments request GPUs, or if the nodes have no GPUs.
int gpus_to_request(Loop& loop, const SlurmOptions& options) {
  std::vector<std::string> sinfo{"sinfo", "-h", "-N", "-o", "%P %G"};
  bool partition_named = false;
  for (const std::string& argument : options.allocation_arguments) {
    if (argument.starts_with("--gres") || argument.starts_with("--gpus") || argument.starts_with("-G")) return 0;
    if (argument.starts_with("--partition=")) sinfo.push_back(argument);
    partition_named = partition_named || argument.starts_with("--partition=");
  }
  if (!options.nodes.empty()) sinfo.push_back("--nodes=" + fold_hosts(options.nodes, max_hosts));
  std::set<int> counts;
  // Each line looks like "main* gpu:h100:8(S:0-1),nic:2". A star marks the default partition.
  for (const std::string& line : split(run_slurm(loop, sinfo).value_or(""), "\n")) {
    if (!partition_named && options.nodes.empty() && !contains(line, "* ")) continue;
    int gpus = 0;
    for (const std::string& resource : split(line.substr(line.find(' ') + 1), ",")) {
      if (resource.starts_with("gpu:"))
        gpus += to_number<int>(split(resource.substr(0, resource.find('(')), ":").back()).value_or(0);
    }
    counts.insert(gpus);
  }
  return counts.empty() ? 0 : options.nodes.empty() ? *counts.rbegin() : *counts.begin();
}

Command salloc_command(Loop& loop, const SlurmOptions& options, const std::string& name, Clock::time_point deadline) {
  if (options.nodes.empty() && !options.node_count) {
    throw Error("input.option"_id, "outside an allocation, --launcher slurm needs --nodes or --num-nodes",
                "Give --nodes or --num-nodes.");
  }
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(deadline - Clock::now()).count() + 1;
  const std::size_t count =
      options.nodes.empty() ? static_cast<std::size_t>(*options.node_count) : options.nodes.size();
  Command command{{"salloc", "--nodes=" + std::to_string(count), "--exclusive", "--mem=0", "--no-kill",
                   "--time=" + std::to_string(minutes)}};
  std::vector<std::string>& words = command.arguments;
  if (const int gpus = gpus_to_request(loop, options)) words.push_back("--gres=gpu:" + std::to_string(gpus));
  if (!options.nodes.empty()) words.push_back("--nodelist=" + fold_hosts(options.nodes, max_hosts));
  words.insert(words.end(), options.allocation_arguments.begin(), options.allocation_arguments.end());
  words.insert(words.end(),
               {"--job-name=" + name, "sh", "-c",
                "echo \"" + std::string(granted_mark) + "$SLURM_JOB_ID $SLURM_JOB_NODELIST\"; exec cat >/dev/null"});
  return command;
}

std::vector<std::string> nodes_within(const std::string& job, const SlurmOptions& options) {
  const std::string remedy = "Run fabricgate outside the Slurm job, or change the flags.";
  if (!options.allocation_arguments.empty()) {
    throw Error("input.option"_id,
                options.allocation_arguments.front() +
                    " applies only to a new allocation, but fabricgate is running inside Slurm job " + job,
                remedy);
  }
  std::vector<std::string> nodes = expand_hosts(environment_value("SLURM_JOB_NODELIST"), "SLURM_JOB_NODELIST");
  const std::set<std::string> in_job(nodes.begin(), nodes.end());
  std::vector<std::string> outside = options.nodes;
  std::erase_if(outside, [&](const std::string& node) { return in_job.contains(node); });
  if (!outside.empty())
    throw Error("input.nodes"_id, fold_hosts(outside) + " is not in job " + job + ", which has " + fold_hosts(nodes),
                remedy);
  if (!options.nodes.empty()) nodes = options.nodes;
  const auto count = static_cast<std::size_t>(options.node_count.value_or(static_cast<int>(nodes.size())));
  if (count > nodes.size())
    throw Error(
        "input.option"_id,
        "--num-nodes asks for more than the " + counted(nodes.size(), "node") + " available in Slurm job " + job,
        remedy);
  nodes.resize(count);
  return nodes;
}

bool is_unavailable(const std::string& state, bool in_job) {
  // A running job can still use a node that was drained after the job started.
  if (in_job) return state.starts_with("down");
  const auto is_state = [&](const char* name) { return state.starts_with(name); };
  return contains(state, "*") || std::ranges::any_of(std::array{"down", "drain", "fail", "inval", "future"}, is_state);
}

}  // namespace

std::vector<std::string> expected_slurm_nodes(Loop& loop, const SlurmOptions& options) {
  if (const std::string job = environment_value("SLURM_JOB_ID"); !job.empty()) return nodes_within(job, options);
  if (options.nodes.empty()) return {};
  const auto states = slurm_node_states(loop);
  std::vector<std::string> unknown = options.nodes;
  std::erase_if(unknown, [&](const std::string& node) { return states.contains(node); });
  if (!states.empty() && !unknown.empty()) {
    throw Error("input.nodes"_id, "no Slurm partition contains " + fold_hosts(unknown),
                "Give names as `sinfo -N` shows them.");
  }
  return options.nodes;
}

std::map<std::string, std::string> find_unavailable_nodes(Loop& loop, const SlurmOptions& options) {
  const std::string job = environment_value("SLURM_JOB_ID");
  const auto states = slurm_node_states(loop);
  std::map<std::string, std::string> reasons;
  for (const std::string& node : job.empty() ? options.nodes : nodes_within(job, options)) {
    const auto found = states.find(node);
    if (found == states.end() || !is_unavailable(found->second.state, !job.empty())) continue;
    const auto& [state, reason] = found->second;
    reasons[node] = "its Slurm state is " + state + (reason.empty() ? "" : " (" + reason + ")");
  }
  return reasons;
}

std::string show_slurm_topology(Loop& loop) {
  const std::string listing = run_slurm(loop, {"scontrol", "show", "topology"}).value_or("");
  return contains(listing, "Name=") ? listing : "";
}

std::string slurm_cluster_name(Loop& loop) {
  for (const std::string& line : split(run_slurm(loop, {"scontrol", "show", "config"}).value_or(""), "\n")) {
    if (const auto words = split(line, "="); words.size() == 2 && words[0] == "ClusterName") return words[1];
  }
  return "";
}

void SlurmAllocation::acquire(Loop& loop, const SlurmOptions& options, const Fleet& fleet, Clock::time_point deadline,
                              const std::function<void(const std::string&)>& progress) {
  job_ = environment_value("SLURM_JOB_ID");
  if (!job_.empty()) {
    nodes_ = nodes_within(job_, options);
    return;
  }

  name_ = "fabricgate-" + random_hex(4);
  const auto on_output = [this](std::string_view line) {
    if (line.starts_with(granted_mark)) job_ = line.substr(granted_mark.size());
  };
  const auto on_error = [this](std::string_view line) {
    if (contains(line, "error") || contains(line, "unrecognized")) errors_.emplace_back(trim(line));
  };
  salloc_.emplace(loop, salloc_command(loop, options, name_, deadline),
                  Child::Handlers{.on_output = on_output, .on_error = on_error, .on_exit = [](const Exit&) {}},
                  SIGTERM);
  progress("waiting for Slurm to allocate the nodes");
  loop.run_until([&] { return !job_.empty() || !salloc_->running() || fleet.interrupted(); }, deadline);
  if (const auto words = split(job_, " "); words.size() == 2) {
    job_ = words[0];
    nodes_ = expand_hosts(words[1], "Slurm's allocation");
  } else if (!salloc_->running()) {
    throw Error(
        "slurm.no-allocation"_id, "Slurm refused the allocation: " + join(errors_, "; "),
        "Check the nodes, partition, account and reservation, and the partition's time limit against --timeout.");
  } else if (!fleet.interrupted()) {
    throw Error("slurm.no-allocation"_id,
                "the job was still queued at the timeout: " +
                    run_slurm(loop, {"squeue", "-h", "-a", "-n", name_, "-o", "%r"}).value_or("squeue gave no reason"),
                "See `sinfo -R` for nodes that are drained or down. If they are only busy, raise --timeout, which "
                "includes the wait.");
  }
}

bool SlurmAllocation::was_cancelled(Loop& loop) const {
  const std::string state = run_slurm(loop, {"squeue", "-h", "-t", "all", "-j", job_, "-o", "%T %r"}).value_or("");
  const auto is_state = [&](const char* name) { return state.starts_with(name); };
  return std::ranges::any_of(std::array{"CANCELLED", "COMPLETING", "TIMEOUT", "PREEMPTED"}, is_state) &&
         !contains(state, "Node");
}

std::vector<Finding> SlurmAllocation::release(Loop& loop) {
  if (!salloc_) return {};
  salloc_->input().close();
  if (nodes_.empty()) salloc_->signal(SIGTERM);
  loop.run_until([this] { return !salloc_->running(); }, from_now(10));
  salloc_.reset();
  const auto is_gone = [&] {
    return run_slurm(loop, {"squeue", "-h", "-a", "-n", name_, "-t", "PD,R,S,CF", "-o", "%i"}) == "";
  };
  if (is_gone() || (run_slurm(loop, {"scancel", "--name", name_}) && is_gone()) || (job_.empty() && !errors_.empty()))
    return {};
  return {{.id = "cleanup.incomplete"_id,
           .message = "the Slurm job " + name_ + " may still hold its nodes",
           .remedy = "Run `scancel --name " + name_ + "`."}};
}

}  // namespace fabricgate::cluster
