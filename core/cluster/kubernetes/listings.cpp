// This file implements both cluster.hpp and states.hpp, so that the JSON library is compiled only once for them.
#include <cmath>
#include <ctime>

#include "base/error.hpp"
#include "base/json_tree.hpp"
#include "cluster/kubernetes/kubectl.hpp"
#include "cluster/kubernetes/states.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

// Returns JSON null if a key is missing. Iterating over null is safe and yields nothing.
const Json& at(const Json& object, std::string_view dotted_path) {
  static const Json nothing;
  const Json* here = &object;
  for (const std::string& key : split(dotted_path, ".")) {
    const auto found = here->find(key);
    if (found == here->end()) return nothing;
    here = &*found;
  }
  return *here;
}

std::string plain(const Json& value) {
  if (value.is_null()) return {};
  return value.is_string() ? value.get<std::string>() : dump(value);
}

std::string text(const Json& object, std::string_view dotted_path) {
  return plain(at(object, dotted_path));
}

config::Labels labels(const Json& object) {
  config::Labels all;
  for (const auto& entry : object.items()) all[entry.key()] = plain(entry.value());
  return all;
}

Json parse_list(const std::string& list, const char* key) try {
  Json parsed = parse_json(list, "the output of kubectl", kubectl_output);
  if (!parsed.is_object() || !parsed.contains(key)) throw DecodeError("not a list");
  return parsed;
} catch (const DecodeError&) {
  throw Error("kubernetes.api"_id, "kubectl printed something other than a list: " + list.substr(0, 120),
              "Check that the kubectl on PATH prints only JSON for `-o json`.");
}

Json items(const std::string& list) {
  return trim(list).empty() ? Json() : std::move(parse_list(list, "items")["items"]);
}

Amounts extended_resources(const Json& resources) {
  Amounts amounts;
  for (const auto& [name, quantity] : labels(resources)) {
    if (contains(name, "/")) amounts[name] = parse_quantity(quantity).value_or(0);
  }
  return amounts;
}

std::time_t time_at(const Json& object, std::string_view dotted_path) {
  std::tm time{};
  strptime(text(object, dotted_path).c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  return timegm(&time);
}

// `kubectl uncordon` leaves our annotation behind, and it must not make somebody's later cordon look like ours. The
// server's record of who set each field, and when, tells the two apart.
std::string read_cordon_reason(const Json& item) {
  constexpr std::time_t seconds_between_commands = 600;
  const Json& annotations = at(item, "metadata.annotations");
  if (!annotations.contains(cordon_annotation)) return "";
  const Json* mark = nullptr;
  const Json* cordon = nullptr;
  for (const Json& entry : at(item, "metadata.managedFields")) {
    if (at(entry, "fieldsV1.f:metadata.f:annotations").contains(std::string("f:") + cordon_annotation)) mark = &entry;
    if (at(entry, "fieldsV1.f:spec").contains("f:unschedulable")) cordon = &entry;
  }
  const auto by_us = [](const Json* entry) { return text(*entry, "manager") == own_field_manager; };
  // A user who runs the commands in our report sets the annotation, and then the cordon.
  const bool is_stale = mark != nullptr && cordon != nullptr && !by_us(cordon) &&
                        (by_us(mark) || time_at(*cordon, "time") - time_at(*mark, "time") > seconds_between_commands);
  return is_stale ? "" : plain(annotations[cordon_annotation]);
}

Node read_node(const Json& item) {
  Node node{.name = text(item, "metadata.name"),
            .architecture = text(item, "status.nodeInfo.architecture"),
            .labels = labels(at(item, "metadata.labels")),
            .cordoned = text(item, "spec.unschedulable") == "true",
            .cordon_reason = read_cordon_reason(item),
            .capacity = extended_resources(at(item, "status.capacity")),
            .allocatable = extended_resources(at(item, "status.allocatable"))};
  if (node.architecture.empty() || node.architecture == "amd64") node.architecture = "x86_64";
  if (node.architecture == "arm64") node.architecture = "aarch64";
  for (const Json& condition : at(item, "status.conditions")) {
    if (text(condition, "type") == "Ready") node.ready = text(condition, "status") == "True";
  }
  for (const Json& taint : at(item, "spec.taints")) {
    node.taints.push_back({text(taint, "key"), text(taint, "value"), text(taint, "effect")});
  }
  return node;
}

// v1beta1 and older keep a device's fields under `basic`.
Device read_device(const Json& slice, const Json& item) {
  Device device{
      .driver = text(slice, "spec.driver"), .pool = text(slice, "spec.pool.name"), .name = text(item, "name")};
  const Json& fields = item.contains("basic") ? at(item, "basic") : item;
  for (const auto& entry : at(fields, "attributes").items()) {
    const std::string name = contains(entry.key(), "/") ? entry.key() : device.driver + "/" + entry.key();
    if (!entry.value().empty()) device.attributes[name] = plain(entry.value().front());
  }
  for (const Json& taint : at(fields, "taints")) {
    device.tainted = device.tainted || text(taint, "effect") == "NoSchedule" || text(taint, "effect") == "NoExecute";
  }
  return device;
}

std::string full_name(const Json& item) {
  return text(item, "metadata.namespace") + "/" + text(item, "metadata.name");
}

void read_claim(const Json& claim, config::Labels& claims_by_device) {
  for (const Json& result : at(claim, "status.allocation.devices.results")) {
    if (text(result, "adminAccess") == "true" || result.contains("shareID")) continue;
    claims_by_device[text(result, "driver") + " " + text(result, "pool") + " " + text(result, "device")] =
        full_name(claim);
  }
}

void read_requests(const Json& pod, config::Labels& holders) {
  for (const Json& container : at(pod, "spec.containers")) {
    for (const auto& [name, count] : extended_resources(at(at(container, "resources"), "requests"))) {
      if (count > 0) holders[name] = full_name(pod);
    }
  }
}

Cause cause(const Json& object) {
  return {text(object, "reason"), text(object, "message")};
}

SidecarState read_sidecar(const Json& status) {
  const Json& state = at(status, "state");
  const Json& end = state.contains("terminated") ? at(state, "terminated") : at(status, "lastState.terminated");
  const std::string reason = text(end, "reason");
  const int restarts = to_number<int>(text(status, "restartCount")).value_or(0);
  const bool running = state.contains("running");
  return {.name = text(status, "name"),
          .running = running,
          .ready = running && at(status, "started") == true,
          .restarts = restarts,
          .exits = restarts + (running || end.is_null() ? 0 : 1),
          .last_exit = "status " + text(end, "exitCode") +
                       (reason.empty() || reason == "Error" || reason == "Completed" ? "" : " (" + reason + ")")};
}

void read_container(const Json& status, bool is_sidecar, Pod& pod) {
  const Json& state = at(status, "state");
  const Cause waiting = cause(at(state, "waiting"));
  if (pod.waiting.reason.empty() || pod.waiting.reason == "PodInitializing") pod.waiting = waiting;
  // A sidecar's end does not fail the pod: the kubelet restarts it, and stops it when the main container has ended.
  if (is_sidecar) return pod.sidecars.push_back(read_sidecar(status));
  const std::string code = text(state, "terminated.exitCode");
  if (code.empty() || code == "0" || !pod.failure.reason.empty()) return;
  const Cause end = cause(at(state, "terminated"));
  pod.failure = {end.reason, "container " + text(status, "name") + " exited with status " + code +
                                 (end.message.empty() ? "" : ": " + std::string(trim(end.message)))};
}

Pod read_pod(const Json& item) {
  Pod pod{.name = text(item, "metadata.name"),
          .labels = labels(at(item, "metadata.labels")),
          .node = text(item, "spec.nodeName"),
          .address = text(item, "status.podIP"),
          .phase = text(item, "status.phase"),
          .deleted = !at(item, "metadata.deletionTimestamp").is_null(),
          .preempting = !at(item, "status.nominatedNodeName").is_null(),
          .acknowledged = !at(item, "status.startTime").is_null(),
          .failure = cause(at(item, "status"))};
  for (const Json& condition : at(item, "status.conditions")) {
    const std::string state = text(condition, "type") + "=" + text(condition, "status");
    if (state == "PodScheduled=False") pod.unscheduled = cause(condition);
    if (state == "DisruptionTarget=True" && pod.failure.reason.empty()) pod.failure = cause(condition);
  }
  for (const Json& container : at(item, "spec.containers")) {
    if (text(container, "name") != main_container) continue;
    const std::string defaulted = labels(at(item, "metadata.annotations"))["kubernetes.io/limit-ranger"];
    pod.limits = {.cpu = text(container, "resources.limits.cpu"),
                  .memory = text(container, "resources.limits.memory"),
                  .from_limit_range = contains(defaulted, std::string("limit for container ") + main_container)};
  }
  std::set<std::string> sidecars;
  for (const Json& container : at(item, "spec.initContainers")) {
    if (text(container, "restartPolicy") == "Always") sidecars.insert(text(container, "name"));
  }
  for (const Json& status : at(item, "status.initContainerStatuses"))
    read_container(status, sidecars.contains(text(status, "name")), pod);
  const Json& containers = at(item, "status.containerStatuses");
  for (const Json& status : containers) read_container(status, false, pod);
  pod.running = !containers.empty() && std::all_of(containers.begin(), containers.end(), [](const Json& status) {
    return at(status, "state").contains("running");
  });
  return pod;
}

}  // namespace

std::optional<std::int64_t> parse_quantity(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc()) return std::nullopt;
  const std::string_view suffix(end, text.end());
  static const std::map<std::string_view, double> factors{{"", 1},        {"m", 1e-3},   {"k", 1e3},     {"M", 1e6},
                                                          {"G", 1e9},     {"T", 1e12},   {"Ki", 0x1p10}, {"Mi", 0x1p20},
                                                          {"Gi", 0x1p30}, {"Ti", 0x1p40}};
  if (!factors.contains(suffix) || !(std::abs(number * factors.at(suffix)) < 1e18)) return std::nullopt;
  return static_cast<std::int64_t>(number * factors.at(suffix));
}

std::string ClusterReader::add(Listing listing, const std::string& page) {
  const Json list = parse_list(page, "items");
  for (const Json& item : at(list, "items")) {
    if (listing == Listing::nodes) {
      cluster_.nodes.push_back(read_node(item));
    } else if (listing == Listing::pods) {
      read_requests(item, holders_[text(item, "spec.nodeName")]);
    } else if (listing == Listing::claims) {
      read_claim(item, claims_);
    } else if (listing == Listing::device_classes) {
      auto& selectors = cluster_.device_classes[text(item, "metadata.name")];
      for (const Json& selector : at(item, "spec.selectors")) selectors.push_back(text(selector, "cel.expression"));
    } else {
      const std::int64_t generation = parse_quantity(text(item, "spec.pool.generation")).value_or(0);
      std::int64_t& newest = newest_generations_[text(item, "spec.driver") + " " + text(item, "spec.pool.name")];
      newest = std::max(newest, generation);
      for (const Json& device : at(item, "spec.devices")) {
        devices_.push_back(
            {.node = device.contains("nodeName") ? text(device, "nodeName") : text(item, "spec.nodeName"),
             .generation = generation,
             .device = read_device(item, device)});
      }
    }
  }
  return text(list, "metadata.continue");
}

std::string ClusterReader::add_api_groups(const std::string& groups) {
  const Json list = parse_list(groups, "groups");
  std::string dra;
  for (const Json& group : at(list, "groups")) {
    for (const Json& version : at(group, "versions")) cluster_.api_versions.insert(text(version, "groupVersion"));
    if (text(group, "name") != "resource.k8s.io") continue;
    dra = text(group, "preferredVersion.groupVersion");
    cluster_.dra_version = text(group, "preferredVersion.version");
  }
  return dra;
}

Cluster ClusterReader::finish() && {
  std::map<std::string, Node*> nodes;
  for (Node& node : cluster_.nodes) {
    nodes[node.name] = &node;
    node.holders = std::move(holders_[node.name]);
  }
  for (auto& [node, generation, device] : devices_) {
    const std::string pool = device.driver + " " + device.pool;
    if (generation < newest_generations_[pool] || !nodes.contains(node)) continue;
    device.holder = claims_[pool + " " + device.name];
    nodes[node]->devices.push_back(std::move(device));
  }
  return std::move(cluster_);
}

std::string api_version_of(const std::string& object) {
  return text(Json::parse(object, nullptr, false), "apiVersion");
}

std::vector<Pod> read_pods(const std::string& list) {
  std::vector<Pod> pods;
  for (const Json& item : items(list)) pods.push_back(read_pod(item));
  return pods;
}

Events read_events(const std::string& list) {
  Events events;
  for (const Json& item : items(list)) {
    PodEvents& own = events[text(item, "involvedObject.name")];
    const std::string message = text(item, "message");
    // The kubelet gives the reason "Failed" both to a registry's error and to the two summaries that follow it.
    if (message.starts_with("Failed to pull image")) {
      own.messages["FailedPull"] = message;
      own.failed_pulls += parse_quantity(text(item, "count")).value_or(1);
    } else {
      own.messages[text(item, "reason")] = message;
    }
  }
  return events;
}

std::vector<ConfigMap> read_config_maps(const std::string& list) {
  std::vector<ConfigMap> maps;
  for (const Json& item : items(list)) {
    maps.push_back({.labels = labels(at(item, "metadata.labels")),
                    .data = labels(at(item, "data")),
                    .created = time_at(item, "metadata.creationTimestamp")});
  }
  return maps;
}

}  // namespace fabricgate::cluster::kubernetes
