#include "cluster/kubernetes/obstacle.hpp"

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

using enum Obstacle::Fault;

constexpr double brief = 3;
constexpr double long_wait = 60;

std::string words(const Cause& cause) {
  return cause.reason + (cause.message.empty() ? "" : ": " + cause.message);
}

Obstacle explain_end(const Pod& pod) {
  const std::string message = pod.failure.reason.empty() ? "it ended" : words(pod.failure);
  const bool cannot_execute = pod.failure.reason == "StartError" || pod.failure.reason == "ContainerCannotRun" ||
                              matches("*exec format error*", message) || matches("*GLIBC_*not found*", message) ||
                              matches("*fabricgate-agent*no such file*", message);
  if (cannot_execute && (contains(message, "exec") || contains(message, "GLIBC_"))) {
    return {"kubernetes.image"_id, message,
            "Use images for the node's architecture, with glibc 2.34 or newer. Without --agent-image it needs sh too.",
            setup};
  }
  return {"kubernetes.pod-failed"_id, message, "See `kubectl describe node`, and the namespace's LimitRange."};
}

std::optional<Obstacle> explain_unscheduled(const Pod& pod, const config::Labels& events, bool has_domain) {
  if (const auto event = events.find("FailedResourceClaimCreation");
      event != events.end() && pod.unscheduled.reason.empty()) {
    if (contains(event->second, "quota")) {
      return Obstacle{"kubernetes.quota"_id, event->second, "Raise the ResourceQuota, or choose another --namespace.",
                      setup};
    }
    return Obstacle{"kubernetes.no-claim"_id, "its claim cannot be made: " + event->second,
                    has_domain ? "Check the controller that makes the domain's claim template."
                               : "Check that nothing deletes or refuses the run's claims and their templates.",
                    setup, has_domain ? 20 : brief};
  }
  const std::string& message = pod.unscheduled.message;
  if (pod.unscheduled.reason == "SchedulingGated") {
    return Obstacle{"kubernetes.unschedulable"_id, words(pod.unscheduled),
                    "A queue such as Kueue holds the pods: use a --namespace that it leaves alone.", setup, long_wait};
  }
  if (pod.unscheduled.reason.empty()) {
    return Obstacle{"kubernetes.unschedulable"_id, "no scheduler has answered",
                    "Check kube-scheduler and kube-controller-manager.", setup, long_wait};
  }
  if (matches("*device class * does not exist*", message)) {
    return Obstacle{"kubernetes.no-device-class"_id, message, "Install the DRA driver's DeviceClass.", setup, brief};
  }
  // What follows, on preemption, is the same for every cause.
  return Obstacle{
      "kubernetes.unschedulable"_id, "the scheduler says: " + message.substr(0, message.find(" preemption:")),
      "Another workload may have taken the node's devices. Run again once the node is idle.", unknown, 2 * brief};
}

std::optional<Obstacle> explain_waiting(const Pod& pod, const config::Labels& events) {
  const std::string& reason = pod.waiting.reason;
  if (contains(reason, "Image")) {
    // The back-off's own message may lack the registry's answer.
    const bool has_answer =
        reason == "ImagePullBackOff" && events.contains("Failed") && !contains(pod.waiting.message, "ErrImagePull");
    const std::string message = words(pod.waiting) + (has_answer ? "; " + events.at("Failed") : "");
    const bool throttled = matches("*toomanyrequests*", message) || matches("*QPS exceeded*", message);
    return Obstacle{"kubernetes.image"_id, message,
                    "Check --image and --agent-image, and give --image-pull-secret if needed.", setup,
                    throttled ? 2 * long_wait : brief};
  }
  if (contains(reason, "Error") || contains(reason, "BackOff")) {
    return Obstacle{"kubernetes.pod-failed"_id, words(pod.waiting), "See the log of the node's container runtime.",
                    unknown, 2 * brief};
  }
  return std::nullopt;
}

std::optional<Obstacle> explain_unprepared(const config::Labels& events, bool has_domain) {
  // Events stay after their cause has gone, and images are looked at only once the sandbox stands.
  if (events.contains("Pulling") || events.contains("Pulled")) return std::nullopt;
  if (const auto event = events.find("FailedPrepareDynamicResources"); event != events.end()) {
    const bool no_driver = contains(event->second, "registered");
    return Obstacle{"kubernetes.dra-driver"_id, event->second, "Check the DRA driver's pod on the node.", node,
                    no_driver ? brief : (has_domain ? 5 : 2) * long_wait};
  }
  if (const auto event = events.find("FailedCreatePodSandBox"); event != events.end()) {
    return Obstacle{"kubernetes.sandbox"_id, event->second,
                    "Check the node's network plugin, and the networks that the recipe's annotations name.", unknown,
                    20};
  }
  if (const auto event = events.find("FailedMount"); event != events.end()) {
    return Obstacle{"kubernetes.sandbox"_id, event->second, "Check the recipe's host paths on the node.", unknown, 20};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Obstacle> find_obstacle(const Pod& pod, const config::Labels& events, bool has_domain) {
  if (pod.deleted)
    return Obstacle{"kubernetes.pod-failed"_id, describe_death(pod), "Find what deleted it, and run again."};
  if (pod.ended() || !pod.failure.reason.empty()) return explain_end(pod);
  if (pod.running) return std::nullopt;
  if (pod.node.empty()) return explain_unscheduled(pod, events, has_domain);
  if (auto obstacle = explain_waiting(pod, events)) return obstacle;
  if (auto obstacle = explain_unprepared(events, has_domain)) return obstacle;
  if (pod.acknowledged) return std::nullopt;
  return Obstacle{"kubernetes.kubelet"_id, "the kubelet has not taken it up", "Check the node's kubelet.", node,
                  long_wait};
}

std::string describe_death(const Pod& pod) {
  if (pod.deleted) return "it was deleted" + (pod.failure.reason.empty() ? "" : " (" + words(pod.failure) + ")");
  const bool own_exit = pod.failure.reason == "Error" && !matches("*exited with status 13*", pod.failure.message);
  return own_exit ? "" : words(pod.failure);
}

}  // namespace fabricgate::cluster::kubernetes
