#include "cluster/kubernetes/obstacle.hpp"

#include <limits>

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

using enum Obstacle::Fault;

// Values for Obstacle::grace_seconds.
constexpr double short_wait = 3;
constexpr double medium_wait = 20;
constexpr double long_wait = 60;
constexpr double until_timeout = std::numeric_limits<double>::infinity();
// The kubelet tries a failed pull again after 10, 20 and 40 s. Later failures may not show, because it limits its
// events.
constexpr int most_failed_pulls = 4;

// The extra time for a step that one controller does for all the pods. By default, a client of the API server makes
// only 5 requests a second, and a pod can take several.
double turn_seconds(const StartContext& context) {
  return 0.5 * static_cast<double>(context.pods);
}

bool says_any(const std::string& message, std::initializer_list<const char*> patterns) {
  return std::ranges::any_of(patterns, [&](const char* pattern) { return matches(pattern, message); });
}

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

std::optional<Obstacle> explain_unscheduled(const Pod& pod, const config::Labels& events, const StartContext& context) {
  if (const auto event = events.find("FailedResourceClaimCreation");
      event != events.end() && pod.unscheduled.reason.empty()) {
    if (contains(event->second, "quota")) {
      return Obstacle{.id = "kubernetes.quota"_id, .message = event->second, .fault = setup};
    }
    return Obstacle{
        .id = "kubernetes.no-claim"_id,
        .message = "the pod's ResourceClaim could not be created: " + event->second,
        .remedy =
            context.has_domain
                ? "Check the controller that creates the domain's ResourceClaimTemplate, such as NVIDIA's DRA driver."
                : "Check that no controller or policy deletes or rejects the run's claims and claim templates.",
        .fault = setup,
        .grace_seconds = (context.has_domain ? medium_wait : short_wait) + turn_seconds(context)};
  }
  const std::string& message = pod.unscheduled.message;
  if (matches("*device class * does not exist*", message)) {
    return Obstacle{
        .id = "kubernetes.no-device-class"_id, .message = message, .fault = setup, .grace_seconds = short_wait};
  }
  if (context.queued) {
    return Obstacle{.id = "kubernetes.queued"_id,
                    .message = "the pods are waiting in the queue" + (message.empty() ? "" : ": " + message),
                    .fault = setup,
                    .grace_seconds = until_timeout};
  }
  if (pod.unscheduled.reason == "SchedulingGated") {
    return Obstacle{.id = "kubernetes.unschedulable"_id,
                    .message = describe(pod.unscheduled),
                    .remedy =
                        "A queue is holding the pods. For Kueue, give --gang kueue and --queue. Otherwise use a "
                        "--namespace that the queue does not manage.",
                    .fault = setup,
                    .grace_seconds = long_wait + turn_seconds(context)};
  }
  if (pod.unscheduled.reason.empty()) {
    return Obstacle{.id = "kubernetes.unschedulable"_id,
                    .message = "no scheduler has tried to place the pod",
                    .remedy = "Check kube-scheduler and kube-controller-manager.",
                    .fault = setup,
                    .grace_seconds = long_wait + turn_seconds(context)};
  }
  // Only a patch or a LimitRange makes the pods ask for these.
  const bool too_large = says_any(message, {"*Insufficient cpu*", "*Insufficient memory*", "*Insufficient hugepages*",
                                            "*Insufficient ephemeral-storage*"});
  // Drop the part of the scheduler's message about preemption, which is the same whatever the cause.
  return Obstacle{
      .id = "kubernetes.unschedulable"_id,
      .message = "the scheduler says: " + message.substr(0, std::min(message.find(" no new claims to deallocate"),
                                                                     message.find(" preemption:"))),
      .remedy = too_large ? "The pod asks for more than the node has free. Ask for less with --pod-patch."
                          : "Another workload may have taken the node's devices. Run again once the node is idle.",
      .fault = too_large ? setup : unknown,
      .grace_seconds = (pod.preempting ? 5 * long_wait : 2 * short_wait) + turn_seconds(context)};
}

// A later attempt can take many minutes, and the pod shows the earlier error all that time. So this counts failures,
// and not seconds.
Obstacle explain_pull(const Pod& pod, const PodEvents& events) {
  // The ImagePullBackOff message may omit the registry's error.
  const bool needs_event = pod.waiting.reason == "ImagePullBackOff" && events.messages.contains("FailedPull") &&
                           !contains(pod.waiting.message, "ErrImagePull");
  const std::string message = describe(pod.waiting) + (needs_event ? "; " + events.messages.at("FailedPull") : "");
  const bool throttled = says_any(message, {"*toomanyrequests*", "*Too Many Requests*", "*QPS exceeded*"});
  const bool permanent =
      !throttled && says_any(message, {"*InvalidImageName*", "*ErrImageNeverPull*", "*not found*", "*manifest unknown*",
                                       "*name unknown*", "*unauthorized*", "*denied*", "*403 Forbidden*",
                                       "*no basic auth credentials*", "*no match for platform*",
                                       "*no matching manifest*", "*x509: *", "*HTTP response to HTTPS client*"});
  const bool gives_up = permanent || (!throttled && events.failed_pulls >= most_failed_pulls);
  return {.id = "kubernetes.image"_id,
          .message = message,
          .remedy = permanent ? "" : "Check the image's name, and that the nodes can reach its registry.",
          .fault = setup,
          .grace_seconds = gives_up ? short_wait : until_timeout};
}

std::optional<Obstacle> explain_waiting(const Pod& pod, const PodEvents& events) {
  const std::string& reason = pod.waiting.reason;
  if (contains(reason, "Image") || reason == "RegistryUnavailable") return explain_pull(pod, events);
  if (contains(reason, "Error") || contains(reason, "BackOff")) {
    return Obstacle{.id = "kubernetes.pod-failed"_id,
                    .message = describe(pod.waiting),
                    .fault = unknown,
                    .grace_seconds = long_wait};
  }
  return std::nullopt;
}

std::optional<Obstacle> explain_unprepared(const config::Labels& events, const StartContext& context) {
  // Old events remain after their cause is gone. The kubelet handles images only once the sandbox is ready, so an image
  // event means that the failures below are over.
  if (events.contains("Pulling") || events.contains("Pulled")) return std::nullopt;
  if (const auto event = events.find("FailedPrepareDynamicResources"); event != events.end()) {
    // The kubelet tries again only every 60 to 90 s.
    return Obstacle{.id = "kubernetes.dra-driver"_id,
                    .message = event->second,
                    .fault = node,
                    .grace_seconds = context.has_domain ? 5 * long_wait + turn_seconds(context) : 2 * long_wait};
  }
  if (const auto event = events.find("FailedCreatePodSandBox"); event != events.end()) {
    return Obstacle{.id = "kubernetes.sandbox"_id,
                    .message = event->second,
                    .remedy = "Check the node's network plugin, and the networks that the recipe's annotations name.",
                    .fault = unknown,
                    .grace_seconds = 2 * long_wait + turn_seconds(context)};
  }
  if (const auto event = events.find("FailedMount"); event != events.end()) {
    return Obstacle{.id = "kubernetes.sandbox"_id,
                    .message = event->second,
                    .remedy = "Check the recipe's host paths on the node.",
                    .fault = contains(event->second, "hostPath type check failed") ? setup : unknown,
                    .grace_seconds = long_wait};
  }
  return std::nullopt;
}

// One exit is forgiven, because a sidecar may start before something on the node that it needs.
std::optional<Obstacle> explain_sidecar(const Pod& pod, const StartContext& context) {
  for (const SidecarState& state : pod.sidecars) {
    if (state.ready || (!state.running && state.exits == 0)) continue;
    const auto planned = std::ranges::find(context.sidecars, state.name, &PodSidecar::name);
    const double patience = planned != context.sidecars.end() ? planned->ready_seconds : until_timeout;
    return Obstacle{.id = "kubernetes.sidecar"_id,
                    .message = "the sidecar " + state.name +
                               (state.exits == 0 ? " has not become ready" : " exited with " + state.last_exit),
                    .fault = node_if_others_run,
                    .grace_seconds = state.exits > 1 ? 0 : patience,
                    .sidecar = state};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Obstacle> find_obstacle(const Pod& pod, const PodEvents& events, const StartContext& context) {
  if (pod.deleted)
    return Obstacle{.id = "kubernetes.pod-failed"_id,
                    .message = describe_death(pod),
                    .remedy = "Find out what deleted the pod, and run again."};
  if (pod.ended() || !pod.failure.reason.empty()) return explain_end(pod);
  if (auto obstacle = explain_sidecar(pod, context)) return obstacle;
  if (pod.running) return std::nullopt;
  if (pod.node.empty()) return explain_unscheduled(pod, events.messages, context);
  if (auto obstacle = explain_waiting(pod, events)) return obstacle;
  if (auto obstacle = explain_unprepared(events.messages, context)) return obstacle;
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
