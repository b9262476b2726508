#include "cluster/manifests/objects.hpp"

#include "base/error.hpp"
#include "cluster/manifests/gang.hpp"
#include "cluster/manifests/patch.hpp"
#include "fabricgate/json.hpp"
#include "model/protocol/meeting.hpp"

namespace fabricgate::cluster {
namespace {

constexpr const char* secret_key = "secret";

// One entry of a pod's resourceClaims.
struct Claim {
  std::string name;
  std::string template_name;
  config::DeviceRequest request;
};

std::vector<Claim> claims_of(const PodShape& shape) {
  std::vector<Claim> claims;
  const auto add = [&](const std::string& name, const config::DeviceRequest& request) {
    // Pods of one run may need different counts, so the count is part of the template's name.
    const bool counted = request.kind == ResourceKind::claim && request.count;
    claims.push_back({name, shape.run + "-" + name + (counted ? "-x" + std::to_string(*request.count) : ""), request});
  };
  if (shape.gpus > 0 && shape.gpu_source.kind == ResourceKind::claim)
    add("gpus", {ResourceKind::claim, shape.gpu_source.name, shape.gpus});
  int classes = 0;
  for (const config::DeviceRequest& device : shape.devices) {
    if (device.kind == ResourceKind::domain) add(device.name, device);
    if (device.kind == ResourceKind::claim) add(++classes == 1 ? "nics" : "nics" + std::to_string(classes), device);
  }
  return claims;
}

std::string literal(std::string_view text) {
  std::string escaped;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.starts_with("$(") || text.starts_with("$$")) escaped += '$';
    escaped += text.front();
  }
  return escaped;
}

// Sets the key, unless the value is empty.
void put(Json& object, const char* key, Json value) {
  if (!value.empty()) object[key] = std::move(value);
}

Json resources_of(const PodShape& shape) {
  Json counts;
  if (shape.gpus > 0 && shape.gpu_source.kind == ResourceKind::extended)
    counts[shape.gpu_source.name] = std::to_string(shape.gpus);
  for (const config::DeviceRequest& device : shape.devices) {
    if (device.kind == ResourceKind::extended) counts[device.name] = std::to_string(device.count.value());
  }
  Json resources;
  put(resources, "requests", counts);
  put(resources, "limits", counts);
  for (const Claim& claim : claims_of(shape)) resources["claims"].push_back({{"name", claim.name}});
  return resources;
}

Json security_context(const std::vector<std::string>& capabilities) {
  Json context{{"privileged", false}};
  if (!capabilities.empty()) context["capabilities"]["add"] = capabilities;
  return context;
}

Json main_container_of(const PodShape& shape) {
  Json container{{"name", main_container}, {"image", shape.image}};
  put(container, "command", literal_words(shape.command));
  Json env = literal_env(shape.env);
  if (shape.has_agent) {
    env.push_back(
        {{"name", secret_variable}, {"valueFrom", {{"secretKeyRef", {{"name", shape.run}, {"key", secret_key}}}}}});
  }
  put(container, "env", env);
  put(container, "resources", resources_of(shape));
  container["securityContext"] = security_context(shape.capabilities);
  container["terminationMessagePolicy"] = "FallbackToLogsOnError";
  return container;
}

void add_volumes(const PodShape& shape, Json& spec) {
  const auto mount = [&spec](const std::string& name, const std::string& path, const char* kind, Json source) -> Json& {
    spec["volumes"].push_back({{"name", name}, {kind, std::move(source)}});
    return spec["containers"][0]["volumeMounts"].emplace_back(Json{{"name", name}, {"mountPath", path}});
  };
  mount("shm", "/dev/shm", "emptyDir", {{"medium", "Memory"}});
  for (std::size_t index = 0; const config::HostPath& path : shape.host_paths) {
    Json source{{"path", path.path}};
    if (!path.type.empty()) source["type"] = path.type;
    mount("host-" + std::to_string(index++), path.mount, "hostPath", source)["readOnly"] = !path.writable;
  }
  if (!shape.has_agent) return;
  const Json agent_mount = mount("agent", agent_folder, "emptyDir", Json::object());
  if (shape.agent_image.empty()) return;
  spec["initContainers"].push_back({{"name", agent_installer},
                                    {"image", shape.agent_image},
                                    {"command", Json::array({"/fabricgate-agent", "install", agent_folder})},
                                    {"terminationMessagePolicy", "FallbackToLogsOnError"},
                                    {"volumeMounts", Json::array({agent_mount})}});
}

// An init container that always restarts is a sidecar. The kubelet starts the next container once its startup probe
// passes, and stops it once the main container has ended.
void add_sidecar(const PodSidecar& sidecar, Json& spec) {
  Json container{{"name", sidecar.name}, {"image", sidecar.image}, {"restartPolicy", "Always"}};
  put(container, "command", literal_words(sidecar.command));
  put(container, "env", literal_env(sidecar.env));
  container["securityContext"] = security_context(sidecar.capabilities);
  // The kubelet restarts a sidecar whose probe gives up. That must happen later than the launcher's own report.
  if (!sidecar.ready.empty()) {
    container["startupProbe"] = {{"exec", {{"command", literal_words(sidecar.ready)}}},
                                 {"periodSeconds", 1},
                                 {"timeoutSeconds", 10},
                                 {"failureThreshold", sidecar.ready_seconds + 60}};
  }
  for (const PodMount& one : sidecar.mounts) {
    const std::string name = "sidecar-" + std::to_string(spec["volumes"].size());
    spec["volumes"].push_back({{"name", name}, {"hostPath", {{"path", one.path}}}});
    container["volumeMounts"].push_back({{"name", name}, {"mountPath", one.mount}, {"readOnly", !one.writable}});
  }
  spec["initContainers"].push_back(container);
}

// Builds one term for each node, because a matchFields requirement takes only one value. Kubernetes ORs the terms, and
// ANDs the requirements within a term.
Json node_terms(const PodShape& shape) {
  const auto named = [](const char* relation, const std::string& node) {
    return Json{{"key", "metadata.name"}, {"operator", relation}, {"values", Json::array({node})}};
  };
  Json exclusions = Json::array();
  for (const std::string& node : shape.excluded_nodes) exclusions.push_back(named("NotIn", node));
  Json terms;
  for (const std::string& node : shape.nodes) {
    Json fields = exclusions;
    fields.insert(fields.begin(), named("In", node));
    terms.push_back({{"matchFields", fields}});
  }
  if (terms.empty() && !exclusions.empty()) terms.push_back({{"matchFields", exclusions}});
  return terms;
}

void add_placement(const PodShape& shape, Json& spec) {
  put(spec, "nodeSelector", to_json(shape.node_selector));
  if (const Json terms = node_terms(shape); !terms.empty()) {
    spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"] = terms;
  }
  for (const Toleration& toleration : shape.tolerations) {
    Json& entry = spec["tolerations"].emplace_back();
    if (!toleration.key.empty()) entry["key"] = toleration.key;
    entry["operator"] = toleration.value ? "Equal" : "Exists";
    if (toleration.value) entry["value"] = *toleration.value;
    if (!toleration.effect.empty()) entry["effect"] = toleration.effect;
  }
}

Json claim_template(const PodShape& shape, const Claim& claim) {
  Json devices{{"deviceClassName", claim.request.name}, {"allocationMode", claim.request.count ? "ExactCount" : "All"}};
  if (claim.request.count) devices["count"] = *claim.request.count;
  Json request{{"name", claim.name}};
  request.update(shape.dra_version == "v1beta1" ? devices : Json{{"exactly", devices}});
  Json object =
      bare_object(shape, "resource.k8s.io/" + shape.dra_version, "ResourceClaimTemplate", claim.template_name);
  // Label the generated claims too, so that cleanup can check that they are gone.
  if (!shape.labels.empty()) object["spec"]["metadata"]["labels"] = to_json(shape.labels);
  object["spec"]["spec"]["devices"]["requests"].push_back(request);
  return object;
}

Json domain_object(const PodShape& shape, const Claim& claim) {
  std::string text = claim.request.manifest;
  for (const std::string_view placeholder : {"${NAME}", "${TEMPLATE}"}) {
    for (std::size_t at = 0; (at = text.find(placeholder, at)) != std::string::npos; at += claim.template_name.size())
      text.replace(at, placeholder.size(), claim.template_name);
  }
  Json object = Json::parse(text, nullptr, false);
  if (!object.is_object() || !object["kind"].is_string() || !object["apiVersion"].is_string() ||
      !object["metadata"].is_object()) {
    throw Error("plugin.manifest"_id,
                "the manifest of the resource " + claim.name + " is not a Kubernetes object in JSON");
  }
  object["metadata"].merge_patch(bare_object(shape, "", "", claim.template_name)["metadata"]);
  return object;
}

}  // namespace

Json literal_words(const std::vector<std::string>& words) {
  Json list = Json::array();
  for (const std::string& word : words) list.push_back(literal(word));
  return list;
}

Json literal_env(const Env& env) {
  Json list = Json::array();
  for (const auto& [name, value] : env) list.push_back({{"name", name}, {"value", literal(value)}});
  return list;
}

Json bare_object(const PodShape& shape, const std::string& api_version, const std::string& kind,
                 const std::string& name) {
  Json metadata{{"name", name}};
  if (!shape.namespace_.empty()) metadata["namespace"] = shape.namespace_;
  put(metadata, "labels", to_json(shape.labels));
  return {{"apiVersion", api_version}, {"kind", kind}, {"metadata", metadata}};
}

Json pod_template(const PodShape& shape) {
  // Opt out of service meshes. A sidecar proxy would intercept NCCL's sockets and keep the pod from finishing.
  config::Labels labels = shape.labels;
  labels.emplace("sidecar.istio.io/inject", "false");
  labels.emplace("istio.io/dataplane-mode", "none");
  config::Labels annotations = shape.annotations;
  annotations.emplace("linkerd.io/inject", "disabled");
  // An autoscaler that evicted one pod would end the whole run.
  annotations.emplace("cluster-autoscaler.kubernetes.io/safe-to-evict", "false");
  annotations.emplace("karpenter.sh/do-not-disrupt", "true");

  Json spec{{"restartPolicy", "Never"},
            {"automountServiceAccountToken", false},
            {"enableServiceLinks", false},
            {"terminationGracePeriodSeconds", 5}};
  if (shape.deadline_seconds) spec["activeDeadlineSeconds"] = *shape.deadline_seconds;
  add_placement(shape, spec);
  for (const std::string& secret : shape.pull_secrets) spec["imagePullSecrets"].push_back({{"name", secret}});
  for (const Claim& claim : claims_of(shape)) {
    spec["resourceClaims"].push_back({{"name", claim.name}, {"resourceClaimTemplateName", claim.template_name}});
  }
  spec["containers"].push_back(main_container_of(shape));
  add_volumes(shape, spec);
  for (const PodSidecar& sidecar : shape.sidecars) add_sidecar(sidecar, spec);
  Json pod{{"metadata", {{"labels", to_json(labels)}, {"annotations", to_json(annotations)}}}, {"spec", spec}};
  use_gang_scheduler(pod, shape);
  return pod;
}

Json pod_object(const PodShape& shape) {
  Json pod = bare_object(shape, "v1", "Pod", shape.name);
  pod.merge_patch(pod_template(shape));
  join_gang(pod, shape);
  return patched(pod, shape);
}

Json supporting_objects(const PodShape& shape) {
  Json objects = Json::array();
  for (const Claim& claim : claims_of(shape)) {
    objects.push_back(claim.request.kind == ResourceKind::domain ? domain_object(shape, claim)
                                                                 : claim_template(shape, claim));
  }
  return objects;
}

Json secret_object(const PodShape& shape, const std::string& secret) {
  Json object = bare_object(shape, "v1", "Secret", shape.run);
  object["stringData"][secret_key] = secret;
  return object;
}

}  // namespace fabricgate::cluster
