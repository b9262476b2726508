#include "cluster/kubernetes/obstacle.hpp"

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

using enum Obstacle::Fault;

// Values for Obstacle::grace_seconds.
constexpr double short_wait = 3;
constexpr double medium_wait = 20;
constexpr double long_wait = 60;

std::string describe(const Cause& cause) {
  return cause.reason + (cause.message.empty() ? "" : ": " + cause.message);
}

Obstacle explain_end(const Pod& pod) {
  const std::string message =
      pod.failure.reason.empty() ? "the pod exited before the run began" : describe(pod.failure);
  const bool cannot_execute = pod.failure.reason == "StartError" || pod.failure.reason == "ContainerCannotRun" ||
                              matches("*exec format error*", message) || matches("*GLIBC_*not found*", message) ||
                              matches("*fabricgate-agent*no such file*", message);
  if (cannot_execute && (contains(message, "exec") || contains(message, "GLIBC_"))) {
    return {.id = "kubernetes.image"_id,
            .message = message,
            .remedy =
                "Use images for the node's architecture, with glibc 2.34 or newer. "
                "Without --agent-image, the image also needs sh.",
            .fault = setup};
  }
  return {.id = "kubernetes.pod-failed"_id, .message = message};
}

std::optional<Obstacle> explain_unscheduled(const Pod& pod, const config::Labels& events, bool has_domain) {
  if (const auto event = events.find("FailedResourceClaimCreation");
      event != events.end() && pod.unscheduled.reason.empty()) {
    if (contains(event->second, "quota")) {
      return Obstacle{.id = "kubernetes.quota"_id, .message = event->second, .fault = setup};
    }
    return Obstacle{
        .id = "kubernetes.no-claim"_id,
        .message = "the pod's ResourceClaim could not be created: " + event->second,
        .remedy =
            has_domain
                ? "Check the controller that creates the domain's ResourceClaimTemplate, such as NVIDIA's DRA driver."
                : "Check that no controller or policy deletes or rejects the run's claims and claim templates.",
        .fault = setup,
        .grace_seconds = has_domain ? medium_wait : short_wait};
  }
  const std::string& message = pod.unscheduled.message;
  if (pod.unscheduled.reason == "SchedulingGated") {
    return Obstacle{
        .id = "kubernetes.unschedulable"_id,
        .message = describe(pod.unscheduled),
        .remedy = "A queue such as Kueue is holding the pods. Use a --namespace that the queue does not manage.",
        .fault = setup,
        .grace_seconds = long_wait};
  }
  if (pod.unscheduled.reason.empty()) {
    return Obstacle{.id = "kubernetes.unschedulable"_id,
                    .message = "no scheduler has tried to place the pod",
                    .remedy = "Check kube-scheduler and kube-controller-manager.",
                    .fault = setup,
                    .grace_seconds = long_wait};
  }
  if (matches("*device class * does not exist*", message)) {
    return Obstacle{
        .id = "kubernetes.no-device-class"_id, .message = message, .fault = setup, .grace_seconds = short_wait};
  }
  // Drop the part of the scheduler's message about preemption, which is the same whatever the cause.
  return Obstacle{.id = "kubernetes.unschedulable"_id,
                  .message = "the scheduler says: " + message.substr(0, message.find(" preemption:")),
                  .remedy = "Another workload may have taken the node's devices. Run again once the node is idle.",
                  .fault = unknown,
                  .grace_seconds = 2 * short_wait};
}

std::optional<Obstacle> explain_waiting(const Pod& pod, const config::Labels& events) {
  const std::string& reason = pod.waiting.reason;
  if (contains(reason, "Image")) {
    // The ImagePullBackOff message may omit the registry's error, which is then in the "Failed" event.
    const bool has_answer =
        reason == "ImagePullBackOff" && events.contains("Failed") && !contains(pod.waiting.message, "ErrImagePull");
    const std::string message = describe(pod.waiting) + (has_answer ? "; " + events.at("Failed") : "");
    const bool throttled = matches("*toomanyrequests*", message) || matches("*QPS exceeded*", message);
    return Obstacle{.id = "kubernetes.image"_id,
                    .message = message,
                    .fault = setup,
                    .grace_seconds = throttled ? 2 * long_wait : short_wait};
  }
  if (contains(reason, "Error") || contains(reason, "BackOff")) {
    return Obstacle{.id = "kubernetes.pod-failed"_id,
                    .message = describe(pod.waiting),
                    .fault = unknown,
                    .grace_seconds = 2 * short_wait};
  }
  return std::nullopt;
}

std::optional<Obstacle> explain_unprepared(const config::Labels& events, bool has_domain) {
  // Old events remain after their cause is gone. The kubelet handles images only once the sandbox is ready, so an image
  // event means that the failures below are over.
  if (events.contains("Pulling") || events.contains("Pulled")) return std::nullopt;
  if (const auto event = events.find("FailedPrepareDynamicResources"); event != events.end()) {
    const bool no_driver = contains(event->second, "registered");
    return Obstacle{.id = "kubernetes.dra-driver"_id,
                    .message = event->second,
                    .fault = node,
                    .grace_seconds = no_driver ? short_wait : (has_domain ? 5 : 2) * long_wait};
  }
  if (const auto event = events.find("FailedCreatePodSandBox"); event != events.end()) {
    return Obstacle{.id = "kubernetes.sandbox"_id,
                    .message = event->second,
                    .remedy = "Check the node's network plugin, and the networks that the recipe's annotations name.",
                    .fault = unknown,
                    .grace_seconds = medium_wait};
  }
  if (const auto event = events.find("FailedMount"); event != events.end()) {
    return Obstacle{.id = "kubernetes.sandbox"_id,
                    .message = event->second,
                    .remedy = "Check the recipe's host paths on the node.",
                    .fault = unknown,
                    .grace_seconds = medium_wait};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Obstacle> find_obstacle(const Pod& pod, const config::Labels& events, bool has_domain) {
  if (pod.deleted)
    return Obstacle{.id = "kubernetes.pod-failed"_id,
                    .message = describe_death(pod),
                    .remedy = "Find out what deleted the pod, and run again."};
  if (pod.ended() || !pod.failure.reason.empty()) return explain_end(pod);
  if (pod.running) return std::nullopt;
  if (pod.node.empty()) return explain_unscheduled(pod, events, has_domain);
  if (auto obstacle = explain_waiting(pod, events)) return obstacle;
  if (auto obstacle = explain_unprepared(events, has_domain)) return obstacle;
  if (pod.acknowledged) return std::nullopt;
  return Obstacle{.id = "kubernetes.kubelet"_id,
                  .message = "the pod was scheduled, but the node's kubelet has not started it",
                  .fault = node,
                  .grace_seconds = long_wait};
}

std::string describe_death(const Pod& pod) {
  if (pod.deleted) return "it was deleted" + (pod.failure.reason.empty() ? "" : " (" + describe(pod.failure) + ")");
  const bool own_exit = pod.failure.reason == "Error" && !matches("*exited with status 13*", pod.failure.message);
  return own_exit ? "" : describe(pod.failure);
}

}  // namespace fabricgate::cluster::kubernetes
