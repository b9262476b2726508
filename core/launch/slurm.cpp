#include "launch/slurm.hpp"

#include <csignal>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "fabricgate/text.hpp"
#include "launch/agent_files.hpp"
#include "launch/slurm_allocation.hpp"
#include "measure/causes.hpp"

namespace fabricgate {
namespace {

class SlurmLauncher : public Launcher {
 public:
  SlurmLauncher(Loop& loop, SlurmOptions options, std::function<void(const std::string&)> progress)
      : loop_(loop), options_(std::move(options)), progress_(std::move(progress)) {}

  std::vector<Finding> start(const Request&, Fleet& fleet, Clock::time_point deadline) override {
    allocation_.acquire(loop_, options_, fleet, deadline, progress_);
    if (fleet.interrupted()) return {};
    const std::vector<std::string>& nodes = allocation_.nodes();
    progress_("starting agents on " + counted(nodes.size(), "node"));
    step_.emplace(loop_, step_command(nodes, agent_step_arguments(), "listen 300 0"),
                  Child::Handlers{[this](std::string_view line) { hear(line); },
                                  [this](std::string_view line) { note_complaint(line); }, [](const Exit&) {}},
                  SIGTERM);
    if (!await(architectures_, fleet, deadline)) return explain(architectures_, fleet);
    std::set<std::string> needed;
    for (const auto& [node, architecture] : architectures_) needed.insert(architecture);
    const std::string secret = random_hex(16);
    step_->input().write(agent_parcel(needed) + secret + "\n");
    if (!await(peers_, fleet, deadline)) return explain(peers_, fleet);

    std::vector<Peer> peers;
    for (const std::string& node : nodes) peers.push_back(peers_.at(node));
    fleet.add_relay(step_command({nodes.front()}, {"--gres=none"}, "relay"), peers, secret, 20, answer_agent_request);
    return {};
  }

  bool was_cancelled() override { return allocation_.was_cancelled(loop_); }

  std::vector<Finding> finish() override {
    if (step_) {
      // The agents end by themselves once the relay has gone. One that was never reached, or is stuck, does not.
      const auto ended = [this] { return !step_->running(); };
      step_->input().close();
      if (!loop_.run_until(ended, from_now(3))) step_->signal(SIGTERM);
      loop_.run_until(ended, from_now(10));
      step_.reset();
    }
    return allocation_.release(loop_);
  }

 private:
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
    if (const auto wanted = parse_agent_request(line)) architectures_[wanted->slurm_node] = wanted->architecture;
    if (!line.starts_with(listening_mark)) return;
    const std::vector<std::string> words = split(line.substr(listening_mark.size()), " ");
    if (words.size() == 3) peers_[words[2]] = {words[2], {words[2], words[1]}, to_number<int>(words[0]).value_or(0)};
  }

  // As in "srun: error: gpu02: task 1: Exited with exit code 1".
  void note_complaint(std::string_view line) {
    if (complaints_.size() < 4 && !trim(line).empty()) complaints_.emplace_back(trim(line).substr(0, 300));
    const std::vector<std::string> parts = split(line, ":");
    if (parts.size() > 3 && parts[1] == "error" && parts[3].starts_with("task")) failed_.push_back(parts[2]);
    // And "srun: error: Task launch for StepId=7.0 failed on node gpu02: Communication connection failure".
    constexpr std::string_view unreached = " failed on node ";
    if (const std::size_t at = line.find(unreached); at != std::string_view::npos && parts.size() > 3) {
      unreached_.push_back(split(line.substr(at + unreached.size()), ":").front());
    }
  }

  template <class ByNode>
  std::vector<std::string> lacking(const ByNode& answers) const {
    std::vector<std::string> nodes = allocation_.nodes();
    std::erase_if(nodes, [&](const std::string& node) { return answers.contains(node); });
    return nodes;
  }

  template <class ByNode>
  bool await(const ByNode& answers, const Fleet& fleet, Clock::time_point deadline) {
    const auto settled = [&] {
      return answers.size() >= allocation_.nodes().size() || !step_->running() || !failed_.empty() ||
             !unreached_.empty() || fleet.interrupted();
    };
    loop_.run_until(settled, deadline);
    return lacking(answers).empty();
  }

  template <class ByNode>
  std::vector<Finding> explain(const ByNode& answers, const Fleet& fleet) {
    if (fleet.interrupted()) return {};
    // The other tasks may be about to fail in the same way, which would make it no one node's fault.
    loop_.run_until([this] { return !step_->running(); }, from_now(1));
    const std::string reason = complaints_.empty() ? "no agent started before the timeout" : join(complaints_, "; ");
    // A step that fails takes its healthy tasks with it, so only a node that srun singles out is named.
    const std::vector<std::string>& culprits = unreached_.empty() ? failed_ : unreached_;
    if (culprits.empty() || (unreached_.empty() && answers.empty() && !step_->running())) {
      throw Error("slurm.no-step", "srun started no agent on " + fold_hosts(lacking(answers)) + ": " + reason,
                  "Check that the job is still running and its nodes are up, and any --image or --srun-arg.");
    }
    std::vector<Finding> findings;
    for (const std::string& node : culprits) findings.push_back(lost_node(node, reason));
    return findings;
  }

  Loop& loop_;
  SlurmOptions options_;
  std::function<void(const std::string&)> progress_;
  SlurmAllocation allocation_;
  std::optional<Child> step_;
  std::map<std::string, std::string> architectures_;
  std::map<std::string, Peer> peers_;
  std::vector<std::string> complaints_;
  std::vector<std::string> failed_;
  std::vector<std::string> unreached_;
};

}  // namespace

std::unique_ptr<Launcher> slurm_launcher(Loop& loop, SlurmOptions options,
                                         std::function<void(const std::string&)> progress) {
  return std::make_unique<SlurmLauncher>(loop, std::move(options), std::move(progress));
}

}  // namespace fabricgate
