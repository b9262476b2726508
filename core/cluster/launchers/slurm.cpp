#include "cluster/launchers/slurm.hpp"

#include <csignal>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "cluster/fleet/causes.hpp"
#include "cluster/launchers/agent_files.hpp"
#include "cluster/launchers/slurm_allocation.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {
namespace {

// Where absence is tolerated, how long a node may stay silent after the last of the others has answered.
constexpr double straggler_seconds = 60;

class SlurmLauncher : public Launcher {
 public:
  SlurmLauncher(Loop& loop, SlurmOptions options, std::function<void(const std::string&)> progress)
      : loop_(loop), options_(std::move(options)), progress_(std::move(progress)) {}

  Roster roster(const plan::Request&) override { return {foresee_slurm_nodes(loop_, options_)}; }
  std::string switch_listing() override { return show_slurm_topology(loop_); }
  void tolerate_absence() override { tolerant_ = true; }

  std::vector<Finding> start(const plan::Request&, Fleet& fleet, Clock::time_point deadline) override {
    absent_ = tolerant_ ? find_unavailable_nodes(loop_, options_) : Reasons();
    SlurmOptions wanted = options_;
    leave_out_absent(wanted.nodes);
    nodes_.clear();
    if (options_.nodes.empty() || !wanted.nodes.empty()) {
      if (wanted.node_count && !wanted.nodes.empty())
        wanted.node_count = std::min(*wanted.node_count, static_cast<int>(wanted.nodes.size()));
      allocation_.acquire(loop_, wanted, fleet, deadline, progress_);
      if (fleet.interrupted()) return {};
      nodes_ = allocation_.nodes();
      leave_out_absent(nodes_);
    }
    while (!nodes_.empty() && !start_agents(fleet, deadline)) {
      if (fleet.interrupted()) return {};
      const Reasons culprits = find_culprits();
      if (!tolerant_ || Clock::now() > deadline) return report(culprits);
      absent_.insert(culprits.begin(), culprits.end());
      if (leave_out_absent(nodes_) == 0) return report(culprits);
      end_step(0);
    }
    for (const auto& [node, reason] : absent_) fleet.add_lost(node, reason);
    return {};
  }

  bool was_cancelled() override { return !allocation_.job().empty() && allocation_.was_cancelled(loop_); }

  std::vector<Finding> finish() override {
    // The agents end by themselves once the relay has gone. One that was never reached, or is stuck, does not.
    end_step(3);
    return allocation_.release(loop_);
  }

 private:
  using Reasons = std::map<std::string, std::string>;  // by node

  // What one step has said.
  struct Heard {
    std::map<std::string, std::string> architectures;
    std::map<std::string, Peer> peers;
    std::vector<std::string> complaints;
    Reasons failed;
    Reasons unreached;
    std::vector<std::string> silent;  // those that had not answered when the wait ended
    bool others_answered = false;
  };

  std::size_t leave_out_absent(std::vector<std::string>& nodes) const {
    return std::erase_if(nodes, [this](const std::string& node) { return absent_.contains(node); });
  }

  bool start_agents(Fleet& fleet, Clock::time_point deadline) {
    progress_("starting agents on " + counted(nodes_.size(), "node"));
    heard_ = {};
    step_.emplace(loop_, step_command(nodes_, agent_step_arguments(), "listen 300 0"),
                  Child::Handlers{[this](std::string_view line) { hear(line); },
                                  [this](std::string_view line) { note_complaint(line); }, [](const Exit&) {}},
                  SIGTERM);
    if (!await(heard_.architectures, fleet, deadline)) return false;
    std::set<std::string> needed;
    for (const auto& [node, architecture] : heard_.architectures) needed.insert(architecture);
    const std::string secret = random_hex(16);
    step_->input().write(agent_parcel(needed) + secret + "\n");
    if (!await(heard_.peers, fleet, deadline)) return false;

    std::vector<Peer> peers;
    peers.reserve(nodes_.size());
    for (const std::string& node : nodes_) peers.push_back(heard_.peers.at(node));
    fleet.add_relay(step_command({nodes_.front()}, {"--gres=none"}, "relay"), peers, secret, 20, answer_agent_request);
    return true;
  }

  void end_step(double grace_seconds) {
    if (!step_) return;
    const auto ended = [this] { return !step_->running(); };
    step_->input().close();
    if (!loop_.run_until(ended, from_now(grace_seconds))) step_->signal(SIGTERM);
    loop_.run_until(ended, from_now(10));
    step_.reset();
  }

  // A job that asked for its GPUs as a total would have them dealt out unevenly to a step.
  std::vector<std::string> agent_step_arguments() const {
    std::vector<std::string> arguments = options_.step_arguments;
    const std::string total = environment_value("SLURM_GPUS");
    const int gpus = to_number<int>(total.substr(total.rfind(':') + 1)).value_or(0);
    const int nodes = to_number<int>(environment_value("SLURM_JOB_NUM_NODES")).value_or(0);
    if (nodes > 0 && gpus >= nodes)
      arguments.insert(arguments.begin(), "--gpus-per-node=" + std::to_string(gpus / nodes));
    return arguments;
  }

  // The agent's ranks inherit its cores and GPUs, so the step has all of each node, unbound, whatever the job asked
  // for.
  Command step_command(const std::vector<std::string>& nodes, const std::vector<std::string>& more,
                       const std::string& agent_words) const {
    const std::string count = std::to_string(nodes.size());
    Command command{
        .arguments = {"srun", "--jobid=" + allocation_.job(), "--job-name=fabricgate", "--nodes=" + count,
                      "--ntasks=" + count, "--ntasks-per-node=1", "--nodelist=" + fold_hosts(nodes, max_hosts),
                      "--whole", "--overlap", "--cpu-bind=none", "--mpi=none", "--export=ALL", "--kill-on-bad-exit=0",
                      "--no-kill", "--wait=0"},
        .unset_env = {"SLURM_CPU_BIND*", "*_CPUS_PER_TASK", "SLURM_*_PER_TASK", "SLURM_NTASKS*", "SLURM_NPROCS",
                      "SLURM_GPUS", "SLURM_GPU_BIND", "SLURM_TRES_BIND", "SLURM_LABELIO", "SLURM_UNBUFFEREDIO",
                      "SLURM_STD*MODE", "SLURM_EXACT", "SLURM_EXCLUSIVE", "SLURM_HOSTFILE", "SLURM_DISTRIBUTION"}};
    if (has(more, "--gres=none")) command.unset_env.emplace_back("SLURM_*GPU*");
    command.arguments.insert(command.arguments.end(), more.begin(), more.end());
    command.arguments.insert(command.arguments.end(), {"sh", "-c", receiving_script(agent_words)});
    return command;
  }

  void hear(std::string_view line) {
    if (const auto wanted = parse_agent_request(line)) heard_.architectures[wanted->slurm_node] = wanted->architecture;
    if (!line.starts_with(listening_mark)) return;
    const std::vector<std::string> words = split(line.substr(listening_mark.size()), " ");
    if (words.size() == 3)
      heard_.peers[words[2]] = {words[2], {words[2], words[1]}, to_number<int>(words[0]).value_or(0)};
  }

  // As in "srun: error: gpu02: task 1: Exited with exit code 1".
  void note_complaint(std::string_view line) {
    const std::string complaint(trim(line).substr(0, 300));
    if (heard_.complaints.size() < 4 && !complaint.empty()) heard_.complaints.push_back(complaint);
    const std::vector<std::string> parts = split(line, ":");
    if (parts.size() > 3 && parts[1] == "error" && parts[3].starts_with("task"))
      heard_.failed.emplace(parts[2], complaint);
    // And "srun: error: Task launch for StepId=7.0 failed on node gpu02: Communication connection failure".
    constexpr std::string_view unreached = " failed on node ";
    if (const std::size_t at = line.find(unreached); at != std::string_view::npos && parts.size() > 3) {
      heard_.unreached.emplace(split(line.substr(at + unreached.size()), ":").front(), complaint);
    }
  }

  template <class ByNode>
  bool await(const ByNode& answers, const Fleet& fleet, Clock::time_point deadline) {
    const auto settled = [&] {
      return answers.size() >= nodes_.size() || !step_->running() || !heard_.failed.empty() ||
             !heard_.unreached.empty() || fleet.interrupted();
    };
    // Once some have answered, each further answer gives the rest more time.
    for (bool moving = true; moving && !settled();) {
      const std::size_t count = answers.size();
      moving = loop_.run_until([&] { return settled() || answers.size() != count; },
                               tolerant_ && count != 0 ? std::min(deadline, from_now(straggler_seconds)) : deadline);
    }
    heard_.silent = nodes_;
    std::erase_if(heard_.silent, [&](const std::string& node) { return answers.contains(node); });
    // The other tasks may be about to fail in the same way, which would make it no one node's fault.
    if (!heard_.silent.empty() && !fleet.interrupted()) {
      loop_.run_until([this] { return !step_->running(); }, from_now(1));
    }
    heard_.others_answered = !answers.empty();
    return heard_.silent.empty();
  }

  // A step that fails takes its healthy tasks with it, so only a node that srun singles out is named.
  Reasons find_culprits() const {
    const std::string reason =
        heard_.complaints.empty() ? "no agent started before the timeout" : join(heard_.complaints, "; ");
    Reasons culprits = heard_.unreached.empty() ? heard_.failed : heard_.unreached;
    if (heard_.unreached.empty() && !heard_.others_answered && !step_->running()) culprits.clear();
    // A task's own words do not say which node they came from, so they are given only where one is meant.
    if (!tolerant_ || culprits.size() == 1) {
      for (auto& culprit : culprits) culprit.second = reason;
    }
    if (tolerant_ && culprits.empty() && heard_.others_answered && step_->running()) {
      for (const std::string& node : heard_.silent) culprits[node] = "no agent started there, though the others' did";
    }
    if (culprits.empty()) {
      throw Error("slurm.no-step"_id, "srun started no agent on " + fold_hosts(heard_.silent) + ": " + reason);
    }
    return culprits;
  }

  static std::vector<Finding> report(const Reasons& culprits) {
    std::vector<Finding> findings;
    findings.reserve(culprits.size());
    for (const auto& [node, reason] : culprits) findings.push_back(lost_node(node, reason));
    return findings;
  }

  Loop& loop_;
  SlurmOptions options_;
  std::function<void(const std::string&)> progress_;
  bool tolerant_ = false;
  SlurmAllocation allocation_;
  std::vector<std::string> nodes_;  // of the step
  Reasons absent_;
  std::optional<Child> step_;
  Heard heard_;
};

}  // namespace

std::unique_ptr<Launcher> slurm_launcher(Loop& loop, SlurmOptions options,
                                         std::function<void(const std::string&)> progress) {
  return std::make_unique<SlurmLauncher>(loop, std::move(options), std::move(progress));
}

}  // namespace fabricgate::cluster
