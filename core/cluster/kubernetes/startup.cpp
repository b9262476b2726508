#include "cluster/kubernetes/startup.hpp"

#include <utility>

#include "base/files.hpp"
#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "cluster/fleet/survey.hpp"
#include "cluster/kubernetes/obstacle.hpp"
#include "cluster/kubernetes/sidecars.hpp"
#include "cluster/launchers/agent_files.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

// How long the API server may be unreachable, as while it restarts.
constexpr double outage_seconds = 90;
constexpr int copy_attempts = 2;
// The minimum time to wait for the remaining pods after the most recent pod started.
constexpr std::chrono::seconds straggler_time{120};
constexpr std::size_t largest_agent = 1U << 28U;

// As process 1, a shell ignores SIGTERM unless it has a trap.
constexpr const char* wait_script =
    R"(trap 'exit 0' TERM; i=0; until [ -x "$0" ]; do [ $((i += 1)) -le "$1" ] || exit 0; sleep 1; done; )"
    R"(exec "$0" listen "$1")";
// Copies the agent to a temporary name, checks that the file is complete and runs in this image, and only then renames
// the file to the name that `wait_script` waits for.
constexpr const char* copy_script =
    R"(cat >"$0.part" && [ $(wc -c <"$0.part") -eq "$1" ] && chmod 755 "$0.part" || exit 1; )"
    R"("$0.part" --version >/dev/null || exit 126; mv "$0.part" "$0")";

struct Stuck {
  Obstacle obstacle;
  Clock::time_point since;
  std::string pod;
};

using StuckByNode = std::map<std::string, Stuck>;

bool is_setup_fault(const StuckByNode::value_type& entry) {
  return entry.second.obstacle.fault == Obstacle::Fault::setup;
}

// Pods that are stuck for the same reason share one finding, with the first pod's message.
std::vector<Finding> describe_stuck(const StuckByNode& stuck_by_node, std::size_t all) {
  std::map<std::string, std::vector<std::string>> nodes_by_id;
  for (const auto& [node, stuck] : stuck_by_node) nodes_by_id[stuck.obstacle.id].push_back(node);
  std::vector<Finding> findings;
  for (const auto& [id, nodes] : nodes_by_id) {
    const Obstacle& obstacle = stuck_by_node.at(nodes.front()).obstacle;
    const std::string message = "no pod could start on " + fold_hosts(nodes, 64) +
                                (nodes.size() == 1 ? "" : "; on " + nodes.front()) + ": " + obstacle.message;
    const bool blamed = obstacle.fault == Obstacle::Fault::node && nodes.size() < all;
    findings.push_back(
        {.id = id, .node = blamed ? only_node(nodes) : std::nullopt, .message = message, .remedy = obstacle.remedy});
  }
  return findings;
}

// Like `describe_stuck`, but throws Error for a fault of the set-up.
std::vector<Finding> report(const StuckByNode& stuck, std::size_t all) {
  StuckByNode by_setup;
  std::ranges::copy_if(stuck, std::inserter(by_setup, by_setup.end()), is_setup_fault);
  if (by_setup.empty()) return describe_stuck(stuck, all);
  const Finding first = describe_stuck(by_setup, all).front();
  throw Error(first.id, first.message, first.remedy);
}

bool is_overdue(const Stuck& stuck, double slack_seconds) {
  const std::chrono::duration<double> waited = Clock::now() - stuck.since;
  return waited.count() + slack_seconds >= stuck.obstacle.grace_seconds;
}

// The wait has ended while some obstacles might still have cleared, so no node is blamed for those.
StuckByNode without_early_blame(StuckByNode stuck) {
  for (auto& [node, one] : stuck) {
    if (one.obstacle.fault == Obstacle::Fault::node && !is_overdue(one, 0))
      one.obstacle.fault = Obstacle::Fault::unknown;
  }
  return stuck;
}

// Decides the faults that depend on the other pods, and quotes the log of the first sidecar that failed. Findings show
// only the first node's message.
void conclude(const Kubectl& kubectl, bool others_run, StuckByNode& stuck) {
  bool quoted = false;
  for (auto& [node, one] : stuck) {
    Obstacle& obstacle = one.obstacle;
    if (obstacle.fault == Obstacle::Fault::node_if_others_run)
      obstacle.fault = others_run ? Obstacle::Fault::node : Obstacle::Fault::setup;
    if (obstacle.sidecar && !std::exchange(quoted, true))
      obstacle.message += last_lines(kubectl, one.pod, *obstacle.sidecar);
  }
}

Finding start_timeout(const std::vector<std::string>& nodes) {
  return {.id = "kubernetes.start-timeout"_id,
          .message = "no pod started in time on " + fold_hosts(nodes, 64) + ": the image may still be downloading"};
}

std::vector<Finding> report_timeout(StuckByNode stuck, const std::vector<std::string>& awaited, std::size_t all) {
  if (stuck.empty()) return {start_timeout(awaited)};
  for (auto& [node, one] : stuck) one.obstacle.message = "the timeout expired; " + one.obstacle.message;
  return report(without_early_blame(stuck), all);
}

std::vector<Finding> describe_unstarted(const StuckByNode& stuck, std::vector<std::string> awaited, std::size_t all) {
  std::vector<Finding> findings = describe_stuck(without_early_blame(stuck), all);
  std::erase_if(awaited, [&](const std::string& node) { return stuck.contains(node); });
  if (!awaited.empty()) findings.push_back(start_timeout(awaited));
  return findings;
}

config::Labels explain_absence(const std::vector<std::string>& nodes, const StuckByNode& stuck) {
  config::Labels reasons;
  for (const std::string& node : nodes) {
    reasons[node] = "its pod did not start" + (stuck.contains(node) ? ": " + stuck.at(node).obstacle.message
                                                                    : ", although the pods on other nodes did");
  }
  return reasons;
}

// Decides when to stop waiting for slow pods. If the running pods took long to start, as with a large image, the
// remaining pods get that much extra time.
class Stragglers {
 public:
  bool are_late(std::size_t running) {
    const Clock::time_point now = Clock::now();
    if (running > most_running_) limit_ = now + std::max<Clock::duration>(straggler_time, now - began_);
    most_running_ = std::max(most_running_, running);
    return now > limit_;
  }

 private:
  Clock::time_point began_ = Clock::now();
  Clock::time_point limit_ = Clock::time_point::max();
  std::size_t most_running_ = 0;
};

StartContext context_of(const PodShape& shape, std::size_t pods) {
  return {.pods = pods,
          .has_domain = std::ranges::count(shape.devices, ResourceKind::domain, &config::DeviceRequest::kind) != 0,
          .queued = shape.gang.has_value(),
          .sidecars = shape.sidecars};
}

}  // namespace

std::vector<std::string> agent_command(bool copied_in, int seconds) {
  if (copied_in) return {"sh", "-c", wait_script, agent_in_pod, std::to_string(seconds)};
  return {agent_in_pod, "listen", std::to_string(seconds)};
}

Call list_pods(const RunRecord& record) {
  return {.arguments = {"get", "pods", "--selector=" + record.selector(), "--output=json"}};
}

std::vector<Finding> Startup::await_pods() {
  const Call list_events{.arguments = {"get", "events", "--field-selector=involvedObject.kind=Pod", "--output=json"}};
  StuckByNode stuck;
  const auto is_stuck_too_long = [&](const std::string& node) {
    return stuck.contains(node) && is_overdue(stuck.at(node), 0);
  };
  Stragglers stragglers;
  const Clock::time_point wait_until = latest_survey_start(deadline);
  // The pause between polls grows, so that a long image pull puts little load on the API server.
  double pause = 0.3;
  for (auto outage_end = from_now(outage_seconds); !interrupted();
       kubectl.pause(pause, interrupted), pause = std::min(pause * 1.15, 5.0)) {
    const std::vector<Outcome> lists = kubectl.run_all({list_pods(record), list_events}, interrupted);
    if (interrupted()) break;
    if (is_denied(lists[1])) throw kubectl_error("list events", lists[1]);
    if (!lists[0].succeeded()) {
      if (is_denied(lists[0]) || Clock::now() > std::min(outage_end, deadline))
        throw kubectl_error("list pods", lists[0]);
      continue;
    }
    outage_end = from_now(outage_seconds);

    const std::vector<Pod> seen = read_pods(lists[0].output);
    Events events = read_events(lists[1].succeeded() ? lists[1].output : "");
    std::vector<std::string> awaited;
    for (const PlannedPod& planned : pods) {
      const auto found = std::ranges::find(seen, planned.shape.name, &Pod::name);
      const Pod pod = found != seen.end() ? *found : Pod{.deleted = true};
      const auto obstacle = find_obstacle(pod, events[pod.name], context_of(planned.shape, pods.size()));
      if (obstacle || !pod.running || pod.address.empty()) awaited.push_back(planned.node);
      addresses[planned.shape.name] = pod.address;
      if (pod.running) limits = pod.limits;
      if (!obstacle) {
        stuck.erase(planned.node);
        continue;
      }
      Stuck& entry = stuck[planned.node];
      const bool same = entry.obstacle.id == obstacle->id && entry.obstacle.fault == obstacle->fault;
      entry = {*obstacle, same ? entry.since : Clock::now(), planned.shape.name};
    }
    if (awaited.empty()) break;
    const std::size_t running = pods.size() - awaited.size();
    const auto ends_the_wait = [&](const std::string& node) {
      return is_stuck_too_long(node) &&
             (running != 0 || stuck.at(node).obstacle.fault != Obstacle::Fault::node_if_others_run);
    };
    const bool stuck_too_long =
        std::ranges::all_of(awaited, is_stuck_too_long) || (!tolerant && std::ranges::any_of(awaited, ends_the_wait));
    const bool late = drops_stragglers ? stragglers.are_late(running) : Clock::now() > wait_until;
    if (tolerant && running != 0 && (late || stuck_too_long)) {
      conclude(kubectl, true, stuck);
      unstarted = describe_unstarted(stuck, awaited, pods.size());
      setup_fault = std::ranges::any_of(stuck, is_setup_fault);
      absent.merge(explain_absence(awaited, stuck));
      break;
    }
    if (stuck_too_long) {
      std::erase_if(stuck, [](const auto& entry) { return !is_overdue(entry.second, 3); });
      conclude(kubectl, running != 0, stuck);
      return report(stuck, pods.size());
    }
    if (Clock::now() > deadline) {
      conclude(kubectl, running != 0, stuck);
      return report_timeout(stuck, awaited, pods.size());
    }
    progress("waiting for " + counted(awaited.size(), "pod") + ", on " + fold_hosts(awaited, 3) +
             (stuck.empty() ? "" : ": " + stuck.begin()->second.obstacle.message));
  }
  return {};
}

std::vector<Finding> Startup::copy_agents() {
  progress("copying the agent to " + counted(pods.size(), "pod"));
  config::Labels agents;
  std::vector<const PlannedPod*> lacking;
  for (const PlannedPod& pod : pods) {
    if (!agents.contains(pod.architecture))
      agents[pod.architecture] = read_file(agent_file(pod.architecture), largest_agent);
    lacking.push_back(&pod);
  }
  const auto stop = [&] { return interrupted() || Clock::now() > deadline; };
  StuckByNode stuck;
  for (int attempt = 0; attempt < copy_attempts; ++attempt) {
    std::vector<Call> calls;
    for (const PlannedPod* pod : lacking) {
      const std::string& agent = agents[pod->architecture];
      calls.push_back({{"exec", "-i", pod->shape.name, "-c", main_container, "--", "sh", "-c", copy_script,
                        agent_in_pod, std::to_string(agent.size())},
                       agent});
    }
    const std::vector<Outcome> outcomes = kubectl.run_all(calls, stop);
    if (interrupted()) return {};
    std::vector<const PlannedPod*> failed;
    stuck.clear();
    for (std::size_t index = 0; index < outcomes.size(); ++index) {
      const Outcome& outcome = outcomes[index];
      if (outcome.succeeded()) continue;
      if (is_denied(outcome)) throw kubectl_error("copy the agent into the pod", outcome);
      if (outcome.exit.status == 126) {
        throw Error("kubernetes.image"_id,
                    "the agent cannot run in the image " + lacking[index]->shape.image + ": " + error_text(outcome),
                    "Use an image with glibc 2.34 or newer.");
      }
      failed.push_back(lacking[index]);
      stuck[lacking[index]->node].obstacle = {
          .id = "kubernetes.exec"_id,
          .message = "the agent could not be copied into the pod: " + error_text(outcome),
          .remedy = "Check that `kubectl exec` reaches the node, or give --agent-image."};
    }
    lacking = failed;
  }
  if (!tolerant || stuck.size() == pods.size()) return report(stuck, pods.size());
  for (const auto& [node, failure] : stuck) absent[node] = failure.obstacle.message;
  return {};
}

}  // namespace fabricgate::cluster::kubernetes
