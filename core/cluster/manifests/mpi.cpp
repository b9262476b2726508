// A stock program of nccl-tests under Open MPI, as a Kubeflow MPIJob or TrainJob.
#include "cluster/manifests/gang.hpp"
#include "cluster/manifests/patch.hpp"
#include "cluster/manifests/rendering.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {
namespace {

using Words = std::vector<std::string>;

constexpr const char* key_folder = "/tmp/mpi-keys";
constexpr int ssh_port = 22;
constexpr int seconds_to_start = 900;

// Kubeflow's operators mount the ssh keys with permissions that ssh rejects, so each pod makes a private copy.
Words with_ssh(const Rendering& rendering, const std::string& program, const std::string& package, const Words& words) {
  const std::string if_missing = rendering.installs_sshd
                                     ? "apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install -y " + package
                                     : "echo 'this image lacks " + program + "' >&2; exit 1";
  std::string script = "set -e; command -v " + program + " >/dev/null || { " + if_missing + "; }; ";
  script += "install -d -m 700 /root/.ssh; install -m 600 " + std::string(key_folder) + "/* /root/.ssh/; ";
  Words command{"/bin/sh", "-c", script + "exec \"$@\"", "sh"};
  command.insert(command.end(), words.begin(), words.end());
  return command;
}

Words mpirun_command(const Rendering& rendering) {
  Words words{rendering.mpirun,
              "--allow-run-as-root",
              "-np",
              std::to_string(rendering.nodes * rendering.ranks_per_node),
              "--map-by",
              "ppr:" + std::to_string(rendering.ranks_per_node) + ":node",
              "--bind-to",
              "none"};
  // MPI is needed only to start the ranks. Its UCX, UCC and HCOLL components can crash on RoCE and SR-IOV, so restrict
  // MPI to TCP.
  const config::Labels parameters{{"pml", "ob1"},
                                  {"btl", "tcp,self"},
                                  {"coll", "^ucc,hcoll"},
                                  {"btl_tcp_if_include", "eth0"},
                                  {"oob_tcp_if_include", "eth0"},
                                  {"plm_rsh_args", "-o StrictHostKeyChecking=no -o ConnectionAttempts=60"}};
  for (const auto& [name, value] : parameters) words.insert(words.end(), {"--mca", name, value});
  // Ranks started through sshd do not inherit the container's env, so mpirun must pass each variable.
  Env passed = rendering.pod.env;
  passed.insert({{"PATH", ""}, {"LD_LIBRARY_PATH", ""}});
  for (const auto& [name, value] : passed) words.insert(words.end(), {"-x", name});
  std::ranges::copy(benchmark_command(rendering), std::back_inserter(words));
  return words;
}

Json worker_pod(const Rendering& rendering) {
  PodShape shape = rendering.pod;
  shape.has_agent = false;
  shape.deadline_seconds = seconds_to_start + rendering.seconds;
  shape.command = with_ssh(rendering, "/usr/sbin/sshd", "openssh-server",
                           {"/bin/sh", "-ec", "mkdir -p /run/sshd; ssh-keygen -A; exec /usr/sbin/sshd -De"});
  Json pod = rank_pod_template(rendering, shape);
  pod["spec"]["containers"][0]["readinessProbe"] = {{"tcpSocket", {{"port", ssh_port}}}, {"periodSeconds", 5}};
  return patched(pod, shape);
}

// The launcher pod requests no devices. It uses the workers' placement rules, so that it lands on a node that can run
// the same image.
Json launcher_pod(const Rendering& rendering) {
  PodShape shape = rendering.pod;
  shape.has_agent = false;
  shape.deadline_seconds = rendering.seconds;
  shape.gpus = 0;
  shape.devices.clear();
  shape.annotations.clear();
  shape.host_paths.clear();
  shape.sidecars.clear();
  shape.command = with_ssh(rendering, "ssh", "openssh-client", mpirun_command(rendering));
  Json pod = patched(pod_template(shape), shape);
  // A patch may also request devices or huge pages, and the workers may take all of those.
  Json& container = pod["spec"]["containers"][0];
  for (const char* bound : {"requests", "limits"}) {
    if (!container.contains("resources") || !container["resources"].contains(bound)) continue;
    Json& amounts = container["resources"][bound];
    for (auto amount = amounts.begin(); amounts.is_object() && amount != amounts.end();) {
      const bool for_ranks = contains(amount.key(), "/") || amount.key().starts_with("hugepages-");
      amount = for_ranks ? amounts.erase(amount) : std::next(amount);
    }
  }
  return pod;
}

Json replicated_job(const char* name, const Json& pod) {
  return {{"name", name}, {"replicas", 1}, {"template", {{"spec", {{"backoffLimit", 0}, {"template", pod}}}}}};
}

}  // namespace

Json mpijob_objects(const Rendering& rendering) {
  Json job = bare_object(rendering.pod, "kubeflow.org/v2beta1", "MPIJob", rendering.pod.name);
  job["spec"] = {{"mpiImplementation", "OpenMPI"},
                 {"slotsPerWorker", rendering.ranks_per_node},
                 {"sshAuthMountPath", key_folder},
                 {"launcherCreationPolicy", "WaitForWorkersReady"},
                 {"runPolicy", {{"cleanPodPolicy", "Running"}, {"backoffLimit", 0}}}};
  Json& replicas = job["spec"]["mpiReplicaSpecs"];
  replicas["Launcher"] = {{"replicas", 1}, {"restartPolicy", "Never"}, {"template", launcher_pod(rendering)}};
  replicas["Worker"] = {{"replicas", rendering.nodes}, {"restartPolicy", "Never"}, {"template", worker_pod(rendering)}};
  Json objects = supporting_objects(rendering.pod);
  objects.push_back(job);
  queue_workload(objects, rendering.pod);
  return objects;
}

Json trainjob_objects(const Rendering& rendering) {
  const PodShape& shape = rendering.pod;
  const std::string api_version = "trainer.kubeflow.org/v1alpha1";
  Json launcher = replicated_job("launcher", launcher_pod(rendering));
  launcher["dependsOn"].push_back({{"name", "node"}, {"status", "Ready"}});

  Json runtime = bare_object(shape, api_version, "TrainingRuntime", shape.name);
  runtime["metadata"]["labels"]["trainer.kubeflow.org/framework"] = "mpi";
  runtime["spec"]["mlPolicy"] = {{"numNodes", rendering.nodes},
                                 {"mpi",
                                  {{"mpiImplementation", "OpenMPI"},
                                   {"numProcPerNode", rendering.ranks_per_node},
                                   {"runLauncherAsNode", false},
                                   {"sshAuthMountPath", key_folder}}}};
  // JobSet requires each job to be listed before the jobs that depend on it.
  runtime["spec"]["template"]["spec"] = {
      {"network", {{"enableDNSHostnames", true}, {"publishNotReadyAddresses", true}}},
      {"successPolicy", {{"operator", "All"}, {"targetReplicatedJobs", Json::array({"launcher"})}}},
      {"replicatedJobs", Json::array({replicated_job("node", worker_pod(rendering)), launcher})}};

  Json job = bare_object(shape, api_version, "TrainJob", shape.name);
  job["spec"] = {
      {"runtimeRef", {{"name", shape.name}, {"apiGroup", "trainer.kubeflow.org"}, {"kind", "TrainingRuntime"}}},
      {"trainer", {{"numNodes", rendering.nodes}}}};
  Json objects = supporting_objects(shape);
  objects.push_back(runtime);
  objects.push_back(job);
  queue_workload(objects, rendering.pod);
  return objects;
}

}  // namespace fabricgate::cluster
