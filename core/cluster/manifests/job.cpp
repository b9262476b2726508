// An Indexed Job that runs either a plugin's benchmark, or fabricgate's agents, which connect to each other without the
// core.
#include "cluster/manifests/gang.hpp"
#include "cluster/manifests/patch.hpp"
#include "cluster/manifests/rendering.hpp"
#include "fabricgate/json.hpp"
#include "model/protocol/meeting.hpp"

namespace fabricgate::cluster {
namespace {

constexpr const char* role_label = "app.kubernetes.io/component";
constexpr int seconds_to_report = 60;

// When a whole Job fails, Kubernetes deletes its running pods, and their logs with them. So each pod fails on its own
// (backoffLimitPerIndex), and the Job's deadline only catches pods that never start.
Json indexed_job(const PodShape& shape, int nodes, const Json& pod) {
  Json job = bare_object(shape, "batch/v1", "Job", shape.name);
  job["spec"] = {{"completionMode", "Indexed"},
                 {"completions", nodes},
                 {"parallelism", nodes},
                 {"backoffLimitPerIndex", 0},
                 {"activeDeadlineSeconds", 2 * *shape.deadline_seconds},
                 {"template", patched(pod, shape)}};
  return job;
}

Json program_objects(const Rendering& rendering) {
  PodShape shape = rendering.pod;
  shape.has_agent = false;
  shape.command = program_command(rendering);
  shape.deadline_seconds = static_cast<int>(Meeting().wait_seconds) + rendering.seconds;
  Json objects = supporting_objects(shape);
  objects.push_back(indexed_job(shape, rendering.nodes, rank_pod_template(rendering, shape)));
  queue_workload(objects, shape);
  return objects;
}

}  // namespace

Json rank_pod_template(const Rendering& rendering, PodShape shape) {
  shape.labels[role_label] = "ranks";
  const auto peers_by = [&shape](const std::string& key) {
    return Json{{"labelSelector", {{"matchLabels", to_json(shape.labels)}}}, {"topologyKey", key}};
  };
  Json pod = pod_template(shape);
  Json& affinity = pod["spec"]["affinity"];
  affinity["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"].push_back(
      peers_by("kubernetes.io/hostname"));
  for (const std::string& label : rendering.domain_labels) {
    affinity["podAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"].push_back(
        {{"weight", 100}, {"podAffinityTerm", peers_by(label)}});
  }
  return pod;
}

Json job_objects(const Rendering& rendering) {
  if (rendering.engine == Engine::plugin) return program_objects(rendering);
  PodShape shape = rendering.pod;
  // An agent refuses a version that it does not know. So ask for the lowest version that has what the Job needs.
  const bool needs_second_version = rendering.collective != Collective::all_reduce || rendering.lanes != 0;
  const Meeting meeting{.version = rendering.gpu_libraries ? 3
                                   : needs_second_version  ? 2
                                                           : 1,
                        .name = shape.name,
                        .domain = shape.name,
                        .nodes = rendering.nodes,
                        .ranks_per_node = rendering.ranks_per_node,
                        .engine = rendering.engine,
                        .sweep = rendering.sweep,
                        .provider = rendering.provider,
                        .unset_env = rendering.unset_env,
                        .run_seconds = static_cast<double>(rendering.seconds),
                        .collective = rendering.collective,
                        .cross_rail = rendering.cross_rail,
                        .lanes = rendering.lanes,
                        .gpu_libraries = rendering.gpu_libraries};
  shape.env[meeting_variable] = encode(meeting);
  shape.command = after_env_script(rendering, {agent_in_pod, "meet"});
  shape.deadline_seconds = static_cast<int>(meeting.wait_seconds) + rendering.seconds + seconds_to_report;
  Json pod = rank_pod_template(rendering, shape);
  pod["spec"]["subdomain"] = shape.name;

  Json service = bare_object(shape, "v1", "Service", shape.name);
  service["spec"] = {{"clusterIP", "None"},
                     {"publishNotReadyAddresses", true},
                     {"selector", to_json(shape.labels)},
                     {"ports", Json::array({{{"name", "agent"}, {"port", agent_port}}})}};

  Json objects = supporting_objects(shape);
  objects.push_back(secret_object(shape, rendering.secret));
  objects.push_back(service);
  objects.push_back(indexed_job(shape, rendering.nodes, pod));
  queue_workload(objects, shape);
  return objects;
}

}  // namespace fabricgate::cluster
