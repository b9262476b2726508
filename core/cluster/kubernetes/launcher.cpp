#include "cluster/kubernetes/launcher.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <set>
#include <utility>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "cluster/kubernetes/cordon.hpp"
#include "cluster/kubernetes/fetch.hpp"
#include "cluster/kubernetes/grants.hpp"
#include "cluster/kubernetes/manifests.hpp"
#include "cluster/kubernetes/obstacle.hpp"
#include "cluster/kubernetes/pod_limits.hpp"
#include "cluster/kubernetes/removal.hpp"
#include "cluster/kubernetes/sidecars.hpp"
#include "cluster/kubernetes/startup.hpp"
#include "cluster/launchers/agent_files.hpp"
#include "fabricgate/text.hpp"
#include "model/protocol/meeting.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

// A pod's deadline is this much later than the run's, so that normally the core ends the run, not Kubernetes.
constexpr int backstop_seconds = 60;
// How long a kubelet may take to report that a container has ended.
constexpr double status_seconds = 4;
constexpr int relay_attempts = 4;

// An admission webhook may quote the object that it rejects.
void hide_secrets(const std::vector<std::string>& secrets, std::string& errors) {
  for (const std::string& secret : secrets) boost::replace_all(errors, secret, "...");
}

class PodLauncher : public Launcher {
 public:
  PodLauncher(Kubectl kubectl, ReadNodeRequest read_node_request, std::function<void(const std::string&)> progress)
      : kubectl_(std::move(kubectl)),
        read_node_request_(std::move(read_node_request)),
        progress_(std::move(progress)) {}

  std::vector<plan::Request> divide(const plan::Request& request) override {
    read(request);
    std::vector<plan::Request> parts;
    for (const Check* check : plan::checks_to_run(request, shows_gpus(*cluster_, wanted_nodes_))) {
      plan::Request& part = parts.emplace_back(request);
      part.checks = {check};
      part.engine = check->engine;
      const Deployment deployment = plan(*cluster_, part);
      for (const config::Plugin* plugin : deployment.detected) part.choices.settle(*plugin, "the cluster's resources");
      // A pod sees every PCI device of its node, including the GPUs that it was not given.
      if (check->engine == Engine::nccl && part.choices.gpu_vendors->chosen.empty())
        part.choices.choose_gpu_vendor(deployment.gpu_vendor, "the pods' GPU request");
    }
    return parts;
  }

  Roster roster(const plan::Request& request) override {
    read(request);
    const bool gpus = shows_gpus(*cluster_, wanted_nodes_);
    Roster roster{.nodes = wanted_nodes_.nodes, .cluster = cluster_->name};
    if (wanted_nodes_.nodes.empty() || wanted_nodes_.count) {
      plan::Request part = request;
      part.checks = plan::checks_to_run(request, gpus);
      roster.nodes.clear();
      for (const PlannedPod& pod : plan(*cluster_, part).pods) roster.nodes.push_back(pod.node);
      for (const auto& [node, reason] : find_absent(*cluster_)) roster.nodes.push_back(node);
    }
    const std::set<std::string> chosen(roster.nodes.begin(), roster.nodes.end());
    for (const Node& node : cluster_->nodes) {
      if (chosen.contains(node.name)) roster.labels[node.name] = node.labels;
    }
    return roster;
  }

  Scheduler* scheduler(const plan::Request& request) override {
    read(request);
    return &scheduler_;
  }

  void tolerate_absence() override { tolerant_ = true; }
  void drop_stragglers() override { drops_stragglers_ = true; }
  void tolerate_shortfalls() override { tolerates_shortfalls_ = true; }

  std::vector<Finding> start(const plan::Request& part, Fleet& fleet, Clock::time_point deadline) override {
    // Use the cached listing only for the first check. By the next check, the listing is minutes old.
    const Cluster cluster = cluster_ ? *std::exchange(cluster_, {}) : fetch_cluster(kubectl_);
    Deployment deployment = plan(cluster, part);
    absent_ = find_absent(cluster);
    for (const Node& node : cluster.nodes) {
      if (node.labels.contains(instance_type_label)) instance_types_[node.name] = node.labels.at(instance_type_label);
    }
    pods_ = std::move(deployment.pods);
    left_out_ = std::move(deployment.left_out);
    if (pods_.empty() || fleet.interrupted()) return deployment.findings;
    // The remaining errors are shortfalls that were tolerated. Returned from here, they would stop the survey.
    const auto errors = std::ranges::stable_partition(
        deployment.findings, [](const Finding& finding) { return finding.severity != Severity::error; });
    deferred_.assign(errors.begin(), errors.end());
    deployment.findings.erase(errors.begin(), errors.end());
    // Set the run's variables on the pods too, because the agent itself may need a variable such as LD_LIBRARY_PATH to
    // find CUDA and NCCL.
    for (PlannedPod& pod : pods_) {
      for (const auto& [name, value] : part.settings.env) pod.shape.env[name] = value;
    }
    const std::vector<Finding> launch_findings = launch(fleet, deadline);
    deployment.findings.insert(deployment.findings.end(), launch_findings.begin(), launch_findings.end());
    ranks_per_pod_ = part.settings.ranks_per_node.value_or(std::max(1, pods_.front().shape.gpus));
    std::ranges::copy(report_limits(limits_, ranks_per_pod_), std::back_inserter(deferred_));
    for (const auto& [node, reason] : absent_) fleet.add_lost(node, reason);
    return deployment.findings;
  }

  config::Labels instance_types() const override { return instance_types_; }

  std::vector<LeftOut> left_out() const override { return left_out_; }

  void confirm_devices(const plan::Request& part, const std::vector<NodeFacts>& nodes) override {
    std::ranges::copy(find_empty_grants(pods_, part, nodes), std::back_inserter(deferred_));
  }

  void review(Result& result) const override {
    blame_limits(limits_, ranks_per_pod_, result);
    if (setup_fault_) result.record(Verdict::error);
  }

  bool was_cancelled() override {
    // Cancelling a run deletes its pods one by one. Wait a moment, so that all of them show as being deleted.
    kubectl_.pause(1);
    const Outcome outcome = kubectl_.run(list_pods(*record_));
    return outcome.succeeded() && std::ranges::all_of(read_pods(outcome.output), &Pod::deleted);
  }

  std::vector<Finding> finish() override {
    std::vector<Finding> findings = std::exchange(deferred_, {});
    if (!record_) return findings;
    const RunRecord record = *std::exchange(record_, {});
    progress_("removing " + counted(pods_.size(), "pod"));
    if (std::exchange(launched_, false)) std::ranges::copy(find_dead_pods(record), std::back_inserter(findings));
    std::ranges::copy(remove_run(kubectl_, record), std::back_inserter(findings));
    return findings;
  }

 private:
  void read(const plan::Request& request) {
    wanted_nodes_ = read_node_request_(request.recipe);
    wanted_nodes_.gpu_vendors = *request.choices.gpu_vendors;
    wanted_nodes_.tolerates_shortfalls = tolerates_shortfalls_;
    wanted_nodes_.admitted = scheduler_.admitted().value_or(std::set<std::string>());
    if (cluster_) return;
    progress_("reading the cluster");
    cluster_ = fetch_cluster(kubectl_);
  }

  // Returns the nodes to skip because they are not Ready or, in a retest, cordoned. Only named nodes are skipped, and
  // only after `tolerate_absence`. If none would remain, the result is empty, so that planning reports the error.
  config::Labels find_absent(const Cluster& cluster) const {
    config::Labels reasons;
    for (const Node& node : cluster.nodes) {
      const bool cordoned = scheduler_.admitted() && is_cordoned_off(node, wanted_nodes_);
      if (tolerant_ && (!node.ready || cordoned) && has(wanted_nodes_.nodes, node.name))
        reasons[node.name] = node.ready ? "it is cordoned" : "it is not Ready";
    }
    return reasons.size() < wanted_nodes_.nodes.size() ? reasons : config::Labels();
  }

  Deployment plan(const Cluster& cluster, const plan::Request& part) const {
    NodeRequest wanted_nodes = wanted_nodes_;
    const config::Labels absent = find_absent(cluster);
    std::erase_if(wanted_nodes.nodes, [&](const std::string& node) { return absent.contains(node); });
    return plan_deployment(cluster, wanted_nodes, part.registry, part.choices, *part.checks.front());
  }

  bool copies_agent() const { return wanted_nodes_.pods.agent_image.empty(); }

  std::vector<Finding> launch(Fleet& fleet, Clock::time_point deadline) {
    const auto left = std::chrono::ceil<std::chrono::seconds>(deadline - Clock::now()).count();
    const int seconds = static_cast<int>(std::clamp<std::int64_t>(left, 1, 1 << 24));
    RunRecord record{.id = random_hex(5), .owner = own_process(), .host = host_name(), .seconds = seconds};
    for (std::size_t index = 0; PlannedPod & pod : pods_) {
      // If the agent is missing, throw now and not after a long image pull.
      if (copies_agent()) agent_file(pod.architecture);
      pod.shape.name = record.name() + "-" + std::to_string(index++);
      pod.shape.run = record.name();
      pod.shape.labels = record.labels();
      pod.shape.command = agent_command(copies_agent(), seconds);
      pod.shape.deadline_seconds = seconds + backstop_seconds;
      pod.shape.gang_size = static_cast<int>(pods_.size());
    }
    const std::string secret = random_hex(16);
    const Manifests manifests = make_manifests(pods_, secret);
    record.kinds = manifests.kinds;
    if (!pods_.front().shape.patches.empty()) try_patched_pod(manifests);
    progress_("creating " + counted(pods_.size(), "pod") + " for run " + record.id);
    create("the run's ConfigMap", {record_manifest(record)}, manifests.secrets);
    record_ = record;
    create("the objects that the pods need", {manifests.support}, manifests.secrets);
    if (!fleet.interrupted()) create("pods", manifests.pods, manifests.secrets);

    Startup startup{.kubectl = kubectl_,
                    .record = record,
                    .pods = pods_,
                    .interrupted = [&] { return fleet.interrupted(); },
                    .progress = progress_,
                    .deadline = deadline,
                    .tolerant = tolerant_,
                    .drops_stragglers = drops_stragglers_};
    std::vector<Finding> findings = startup.await_pods();
    limits_ = startup.limits;
    if (tolerates_shortfalls_) leave_out_unstarted(startup);
    skip_nodes(startup.absent);
    if (findings.empty() && !fleet.interrupted()) findings = copies_agent() ? startup.copy_agents() : find_relay(fleet);
    skip_nodes(startup.absent);
    if (!findings.empty() || fleet.interrupted()) return findings;
    std::vector<Peer> peers;
    for (const PlannedPod& pod : pods_)
      peers.push_back({.name = pod.node, .addresses = {startup.addresses[pod.shape.name]}, .port = agent_port});
    const auto relay_on = [this](std::size_t pod) { return kubectl_.command(agent_call("relay", pod)); };
    fleet.add_relay(relay_on(0), peers, secret, tolerant_ ? RelayOptions{.command_on = relay_on} : RelayOptions());
    launched_ = true;
    return {};
  }

  // These nodes are not added to the fleet, because a lost node would count as faulty.
  void leave_out_unstarted(Startup& startup) {
    const config::Labels reasons = std::exchange(startup.absent, {});
    for (const auto& [node, reason] : reasons) left_out_.push_back({node, reason});
    std::erase_if(pods_, [&](const PlannedPod& pod) { return reasons.contains(pod.node); });
    std::ranges::copy(startup.unstarted, std::back_inserter(deferred_));
    setup_fault_ = setup_fault_ || startup.setup_fault;
  }

  void skip_nodes(const config::Labels& reasons) {
    absent_.insert(reasons.begin(), reasons.end());
    std::erase_if(pods_, [&](const PlannedPod& pod) { return reasons.contains(pod.node); });
  }

  // Hears the server's objections before anything is created. Only strict validation notices a misspelt field.
  void try_patched_pod(const Manifests& manifests) const {
    Outcome outcome = kubectl_.run({.arguments = {"create", "--dry-run=server", "--validate=strict", "--filename=-"},
                                    .input = manifests.first_pod,
                                    .retries = true});
    if (outcome.succeeded()) return;
    hide_secrets(manifests.secrets, outcome.errors);
    const Error error = kubectl_error("create a pod with the patch", outcome);
    // kubectl itself rejects some malformed pods, without asking the server.
    const bool malformed = contains(outcome.errors, "unable to decode") || contains(outcome.errors, "error validating");
    throw malformed ? Error("input.pod-patch"_id, error.what(), "Correct that part of the patch.") : error;
  }

  // Creates the objects, and does not stop for a signal. Otherwise the server could create an object after cleanup had
  // looked for it, and the object would be left behind.
  void create(const std::string& what, const std::vector<std::string>& manifests,
              const std::vector<std::string>& secrets) {
    std::vector<Call> calls;
    for (const std::string& manifest : manifests)
      calls.push_back(
          {.arguments = {"create", "--validate=false", "--filename=-"}, .input = manifest, .retries = true});
    for (Outcome& outcome : kubectl_.run_all(calls)) {
      if (outcome.succeeded()) continue;
      hide_secrets(secrets, outcome.errors);
      if (record_) record_->denied = denied_resources(outcome);
      if (const auto& gang = pods_.front().shape.gang;
          gang && is_unknown_kind(outcome) && contains(outcome.errors, "PodGroup")) {
        throw Error(
            "kubernetes.no-kind"_id,
            "--gang asks for " + std::string(name_of(*gang)) + ", but the cluster does not have its PodGroup kind",
            "Name the scheduler that this cluster has, or leave out --gang.");
      }
      throw kubectl_error("create " + what, outcome);
    }
  }

  std::vector<std::string> agent_call(const std::string& argument, std::size_t pod = 0) const {
    return {"exec", "-i", pods_[pod].shape.name, "-c", main_container, "--", agent_in_pod, argument};
  }

  // Tests `kubectl exec` first, because a relay that is not allowed to start would look like the loss of every node.
  std::vector<Finding> try_exec() const {
    const Outcome outcome = kubectl_.run({.arguments = agent_call("--version"), .seconds = 30});
    if (outcome.succeeded()) return {};
    if (is_denied(outcome)) throw kubectl_error("reach the agent", outcome);
    return {{.id = "kubernetes.exec"_id,
             .message = "cannot reach the agent on " + pods_.front().node + ": " + error_text(outcome)}};
  }

  // Makes sure that the first pod, which will run the relay, can be reached. After `tolerate_absence`, an unreachable
  // pod is skipped and the next pod is tried, but only a few times: if several fail in a row, the nodes are probably
  // not the cause.
  std::vector<Finding> find_relay(const Fleet& fleet) {
    for (int attempt = 1;; ++attempt) {
      std::vector<Finding> findings = try_exec();
      if (findings.empty() || !tolerant_ || pods_.size() == 1 || attempt == relay_attempts || fleet.interrupted())
        return findings;
      skip_nodes({{pods_.front().node, findings.front().message}});
    }
  }

  // Reports the pods that died during the run. Agents exit when their connection closes, so the final pod states are
  // available soon.
  std::vector<Finding> find_dead_pods(const RunRecord& record) const {
    std::vector<Pod> seen;
    for (const auto deadline = from_now(status_seconds);; kubectl_.pause(0.3)) {
      const Outcome outcome = kubectl_.run(list_pods(record));
      if (!outcome.succeeded()) return {};
      seen = read_pods(outcome.output);
      if (std::ranges::none_of(seen, &Pod::running) || Clock::now() > deadline) break;
    }
    std::map<std::string, std::vector<std::string>> nodes_by_death;
    for (const PlannedPod& pod : pods_) {
      const auto found = std::ranges::find(seen, pod.shape.name, &Pod::name);
      const std::string death = describe_death(found != seen.end() ? *found : Pod{.deleted = true});
      if (!death.empty()) nodes_by_death[death].push_back(pod.node);
    }
    std::vector<Finding> findings = report_restarts(kubectl_, seen);
    for (const auto& [death, nodes] : nodes_by_death) {
      findings.push_back({.id = "kubernetes.pod-died"_id,
                          .severity = Severity::warning,
                          .message = "the pod on " + fold_hosts(nodes) + " died during the run: " + death});
    }
    return findings;
  }

  Kubectl kubectl_;
  ReadNodeRequest read_node_request_;
  std::function<void(const std::string&)> progress_;
  NodeRequest wanted_nodes_;
  CordonScheduler scheduler_{kubectl_, wanted_nodes_};
  std::optional<Cluster> cluster_;
  std::vector<PlannedPod> pods_;
  std::optional<RunRecord> record_;  // set while the cluster may hold objects of this run
  bool launched_ = false;
  bool tolerant_ = false;
  bool drops_stragglers_ = false;
  bool tolerates_shortfalls_ = false;
  bool setup_fault_ = false;  // the set-up kept a pod from starting, and the other pods went on
  std::vector<LeftOut> left_out_;
  std::vector<Finding> deferred_;  // findings that must not stop the run, which `finish` returns
  PodLimits limits_;
  int ranks_per_pod_ = 1;
  config::Labels instance_types_;
  config::Labels absent_;  // the skipped nodes, each with the reason
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(Kubectl kubectl, ReadNodeRequest read_node_request,
                                        std::function<void(const std::string&)> progress) {
  return std::make_unique<PodLauncher>(std::move(kubectl), std::move(read_node_request), std::move(progress));
}

}  // namespace fabricgate::cluster::kubernetes
