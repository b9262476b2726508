#include "cluster/launchers/slurm.hpp"

#include <csignal>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "cluster/fleet/causes.hpp"
#include "cluster/launchers/agent_files.hpp"
#include "cluster/launchers/slurm_allocation.hpp"
#include "cluster/launchers/slurm_drain.hpp"
#include "cluster/launchers/slurm_step.hpp"
#include "cluster/launchers/start_faults.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {
namespace {

// How long to wait for the remaining nodes after the most recent node answered. Applies only after `drop_stragglers`.
constexpr double straggler_seconds = 60;
constexpr const char* late_agent = "its agent did not start, although the agents on other nodes did";
constexpr std::size_t most_kept_errors = 200;
constexpr std::size_t most_quoted_errors = 4;

class SlurmLauncher : public Launcher {
 public:
  SlurmLauncher(Loop& loop, SlurmOptions options, std::function<void(const std::string&)> progress)
      : loop_(loop), options_(std::move(options)), progress_(std::move(progress)), scheduler_(loop) {}

  Roster roster(const plan::Request&) override {
    return {.nodes = expected_slurm_nodes(loop_, options_), .cluster = slurm_cluster_name(loop_)};
  }
  Scheduler* scheduler(const plan::Request&) override { return &scheduler_; }
  std::string switch_listing() override { return show_slurm_topology(loop_); }
  void tolerate_absence() override { tolerant_ = true; }
  void drop_stragglers() override { drops_stragglers_ = true; }

  std::vector<Finding> start(const plan::Request& part, Fleet& fleet, Clock::time_point deadline) override {
    steps_.emplace(options_, part);
    absent_ = tolerant_ ? find_unavailable_nodes(loop_, options_) : Reasons();
    std::erase_if(absent_, [this](const auto& entry) { return scheduler_.will_borrow(entry.first); });
    SlurmOptions wanted = options_;
    leave_out_absent(wanted.nodes);
    nodes_.clear();
    if (options_.nodes.empty() || !wanted.nodes.empty()) {
      if (wanted.node_count && !wanted.nodes.empty())
        wanted.node_count = std::min(*wanted.node_count, static_cast<int>(wanted.nodes.size()));
      scheduler_.borrow(wanted, deadline);
      allocation_.acquire(loop_, wanted, fleet, deadline, progress_);
      scheduler_.give_back();
      if (fleet.interrupted()) return {};
      nodes_ = allocation_.nodes();
      leave_out_absent(nodes_);
    }
    while (!nodes_.empty() && !start_agents(fleet, deadline)) {
      if (fleet.interrupted()) return {};
      refuse_setup_faults(errors_by_node(), output_.others_answered);
      if (tolerant_ && !drops_stragglers_ && only_slow_nodes_remain() && Clock::now() < deadline) {
        leave_out_slow_nodes();
        continue;
      }
      const Reasons failures = find_failed_nodes();
      if (!tolerant_ || Clock::now() > deadline) return report(failures);
      absent_.insert(failures.begin(), failures.end());
      if (leave_out_absent(nodes_) == 0) return report(failures);
      end_step(0);
    }
    for (const auto& [node, reason] : absent_) fleet.add_lost(node, reason);
    return steps_->warnings();
  }

  std::vector<LeftOut> left_out() const override { return slow_; }

  bool was_cancelled() override { return !allocation_.job().empty() && allocation_.was_cancelled(loop_); }

  std::vector<Finding> finish() override {
    scheduler_.give_back();
    // Agents exit once the relay is gone. An agent that is stuck, or that the relay never reached, must be ended with a
    // signal.
    end_step(3);
    if (slow_.empty()) return {};
    std::vector<std::string> names(slow_.size());
    std::ranges::transform(std::exchange(slow_, {}), names.begin(), &LeftOut::name);
    return {{.id = "run.timeout"_id,
             .message = "no agent started in time on " + fold_hosts(names, 64) + "; the other nodes were checked",
             .remedy = "Look for a prolog or an image import that is still running, or raise "
                       "--timeout."}};
  }

  std::vector<Finding> release() override {
    std::vector<Finding> findings = allocation_.release(loop_);
    std::ranges::move(scheduler_.finish(), std::back_inserter(findings));
    return findings;
  }

 private:
  using Reasons = std::map<std::string, std::string>;  // by node

  // What we have read from the output of the step that starts the agents.
  struct StepOutput {
    std::map<std::string, std::string> architectures;
    std::map<std::string, Peer> peers;
    std::vector<std::string> errors;
    ErrorsByNode script_errors;       // the lines in which `receiving_script` says why it failed
    Reasons failed;                   // nodes whose task failed
    Reasons unreached;                // nodes on which srun could not launch a task
    std::vector<std::string> silent;  // nodes that had not answered when the wait ended
    bool others_answered = false;
  };

  std::size_t leave_out_absent(std::vector<std::string>& nodes) const {
    return std::erase_if(nodes, [this](const std::string& node) { return absent_.contains(node); });
  }

  bool only_slow_nodes_remain() const {
    return output_.failed.empty() && output_.unreached.empty() && output_.others_answered && step_->running();
  }

  // These nodes are not added to the fleet, because a lost node would count as faulty.
  void leave_out_slow_nodes() {
    for (const std::string& node : output_.silent) slow_.push_back({node, late_agent});
    std::erase_if(nodes_, [this](const std::string& node) { return has(output_.silent, node); });
    end_step(0);
  }

  // How long to wait for the other nodes once some have answered. Going on without them means starting the step again,
  // so half of the time is kept for that.
  Clock::time_point wait_for_others_until(Clock::time_point deadline) const {
    if (drops_stragglers_) return std::min(deadline, from_now(straggler_seconds));
    return tolerant_ ? deadline - (deadline - Clock::now()) / 2 : deadline;
  }

  bool start_agents(Fleet& fleet, Clock::time_point deadline) {
    progress_("starting agents on " + counted(nodes_.size(), "node"));
    output_ = {};
    const Clock::time_point began = Clock::now();
    step_.emplace(loop_, steps_->agents(allocation_.job(), nodes_, deadline),
                  Child::Handlers{.on_output = [this](std::string_view line) { read_output_line(line); },
                                  .on_error = [this](std::string_view line) { read_error_line(line); },
                                  .on_exit = [](const Exit&) {}},
                  SIGTERM);
    if (!await(output_.architectures, fleet, deadline)) return false;
    std::set<std::string> needed;
    for (const auto& [node, architecture] : output_.architectures) needed.insert(architecture);
    const std::string secret = random_hex(16);
    step_->input().write(agent_payload(needed) + secret + "\n");
    if (!await(output_.peers, fleet, deadline)) return false;

    std::vector<Peer> peers;
    peers.reserve(nodes_.size());
    for (const std::string& node : nodes_) peers.push_back(output_.peers.at(node));
    start_relay(fleet, peers, secret, std::chrono::duration<double>(Clock::now() - began).count(), deadline);
    return true;
  }

  void start_relay(Fleet& fleet, const std::vector<Peer>& peers, const std::string& secret, double agents_seconds,
                   Clock::time_point deadline) {
    const auto command_on = [this](std::size_t peer) { return steps_->relay(allocation_.job(), nodes_[peer]); };
    // Pyxis unpacks the image anew for each step, so the relay may take as long to start as the agents did.
    RelayOptions relay{.bootstrap = agent_sender(), .extra_start_seconds = 2 * agents_seconds};
    if (tolerant_) relay.command_on = command_on;
    fleet.add_relay(command_on(0), peers, secret, std::move(relay));
    loop_.run_until([&] { return !fleet.is_starting(0) || fleet.interrupted(); }, deadline);
    if (const Fleet::StartFailure* failure = fleet.start_failure(0); failure != nullptr && !fleet.interrupted())
      refuse_setup_faults({{nodes_.front(), failure->errors}}, true);
  }

  void end_step(double grace_seconds) {
    if (!step_) return;
    const auto ended = [this] { return !step_->running(); };
    step_->input().close();
    if (!loop_.run_until(ended, from_now(grace_seconds))) step_->signal(SIGTERM);
    loop_.run_until(ended, from_now(10));
    step_.reset();
  }

  void read_output_line(std::string_view line) {
    if (const auto wanted = parse_agent_request(line)) output_.architectures[wanted->slurm_node] = wanted->architecture;
    if (!line.starts_with(listening_mark)) return;
    const std::vector<std::string> words = split(line.substr(listening_mark.size()), " ");
    if (words.size() == 3)
      output_.peers[words[2]] = {words[2], {words[2], words[1]}, to_number<int>(words[0]).value_or(0)};
  }

  // Records a line of srun's standard error. A failed task looks like
  // "srun: error: gpu02: task 1: Exited with exit code 1".
  void read_error_line(std::string_view line) {
    const std::string error(trim(line).substr(0, 300));
    if (output_.errors.size() < most_kept_errors && !error.empty()) output_.errors.push_back(error);
    const std::vector<std::string> parts = split(line, ":");
    if (parts.size() > 1 && has(nodes_, parts[0])) output_.script_errors[parts[0]] = {error};
    if (parts.size() > 3 && parts[1] == "error" && parts[3].starts_with("task"))
      output_.failed.emplace(parts[2], error);
    // An unreachable node looks like
    // "srun: error: Task launch for StepId=7.0 failed on node gpu02: Communication connection failure".
    constexpr std::string_view unreached = " failed on node ";
    if (const std::size_t at = line.find(unreached); at != std::string_view::npos && parts.size() > 3) {
      output_.unreached.emplace(split(line.substr(at + unreached.size()), ":").front(), error);
    }
  }

  template <class ByNode>
  bool await(const ByNode& answers, const Fleet& fleet, Clock::time_point deadline) {
    const auto settled = [&] {
      return answers.size() >= nodes_.size() || !step_->running() || !output_.failed.empty() ||
             !output_.unreached.empty() || fleet.interrupted();
    };
    // Each new answer restarts the timer for the remaining nodes.
    for (bool moving = true; moving && !settled();) {
      const std::size_t count = answers.size();
      moving = loop_.run_until([&] { return settled() || answers.size() != count; },
                               count != 0 ? wait_for_others_until(deadline) : deadline);
    }
    if (answers.size() < nodes_.size()) {
      // If the other tasks fail in the same way, no single node is to blame. They may first have an image to unpack.
      const auto ended = [&] { return !step_->running() || fleet.interrupted(); };
      loop_.run_until([&] { return ended() || !answers.empty() || !output_.unreached.empty(); }, deadline);
      loop_.run_until(ended, from_now(1));
    }
    output_.silent = nodes_;
    std::erase_if(output_.silent, [&](const std::string& node) { return answers.contains(node); });
    output_.others_answered = !answers.empty();
    return output_.silent.empty();
  }

  // Slurm and Pyxis do not say on which node they wrote a line, so theirs count for every task that failed.
  ErrorsByNode errors_by_node() const {
    if (!output_.script_errors.empty()) return output_.script_errors;
    ErrorsByNode errors;
    for (const std::string& node : output_.silent) {
      if (output_.failed.empty() || output_.failed.contains(node)) errors[node] = output_.errors;
    }
    return errors;
  }

  // When a step fails, its healthy tasks end too. So blame only the nodes that srun names.
  Reasons find_failed_nodes() const {
    const auto quoted = std::span(output_.errors).first(std::min(output_.errors.size(), most_quoted_errors));
    const std::string reason = quoted.empty() ? "no agent started before the timeout" : join(quoted, "; ");
    Reasons failures = output_.unreached.empty() ? output_.failed : output_.unreached;
    if (output_.unreached.empty() && !output_.others_answered && !step_->running()) failures.clear();
    // The tasks' error output does not say which node wrote it. So when several nodes are skipped, each node's reason
    // is only srun's line about that node. Otherwise the reason is all the error output that we kept.
    if (!tolerant_ || failures.size() == 1) {
      for (auto& failure : failures) failure.second = reason;
    }
    if (drops_stragglers_ && only_slow_nodes_remain()) {
      for (const std::string& node : output_.silent) failures[node] = late_agent;
    }
    if (failures.empty()) {
      throw Error("slurm.no-step"_id, "srun started no agent on " + fold_hosts(output_.silent) + ": " + reason);
    }
    return failures;
  }

  static std::vector<Finding> report(const Reasons& failures) {
    std::vector<Finding> findings;
    findings.reserve(failures.size());
    for (const auto& [node, reason] : failures) findings.push_back(lost_node(node, reason));
    return findings;
  }

  Loop& loop_;
  SlurmOptions options_;
  std::function<void(const std::string&)> progress_;
  bool tolerant_ = false;
  bool drops_stragglers_ = false;
  SlurmScheduler scheduler_;
  SlurmAllocation allocation_;
  std::optional<SlurmSteps> steps_;
  std::vector<std::string> nodes_;  // the nodes of the current step
  Reasons absent_;
  std::vector<LeftOut> slow_;
  std::optional<Child> step_;
  StepOutput output_;
};

}  // namespace

std::unique_ptr<Launcher> slurm_launcher(Loop& loop, SlurmOptions options,
                                         std::function<void(const std::string&)> progress) {
  return std::make_unique<SlurmLauncher>(loop, std::move(options), std::move(progress));
}

}  // namespace fabricgate::cluster
