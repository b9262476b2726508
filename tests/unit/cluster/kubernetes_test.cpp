#include "cluster/kubernetes/deployment.hpp"
#include "cluster/kubernetes/obstacle.hpp"
#include "cluster/kubernetes/run_record.hpp"
#include "cluster/kubernetes/selector.hpp"
#include "support/catch.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

constexpr const char* efa = "vpc.amazonaws.com/efa";

Cluster cluster_of(int nodes, Amounts resources) {
  resources[cluster::gpu_resource] = 8;
  Cluster cluster;
  for (int index = 1; index <= nodes; ++index) {
    cluster.nodes.push_back({.name = "gpu" + std::to_string(index),
                             .architecture = "aarch64",
                             .ready = true,
                             .capacity = resources,
                             .allocatable = resources});
  }
  return cluster;
}

Deployment plan(const Cluster& cluster, const NodeRequest& wanted_nodes = {},
                const char* check = "nccl-all-reduce-bw-net") {
  static const config::Registry registry = config::load_plugins({PLUGIN_DIR});
  for (const config::Plugin& plugin : registry.plugins) add_plugin_check(plugin.description());
  return plan_deployment(cluster, wanted_nodes, registry, {registry, {}, "", {}}, *find_check(check));
}

std::string messages(const Deployment& deployment) {
  std::string all;
  for (const Finding& finding : deployment.findings) all += finding.id + ": " + finding.message + "\n";
  return all;
}

Pod pod_with(const std::string& status) {
  return read_pods(R"({"items":[{"spec":{"nodeName":"gpu1"},"status":)" + status + "}]}").front();
}

TEST_CASE("Quantities are read with their suffixes") {
  CHECK(parse_quantity("1k") == 1000);
  CHECK(parse_quantity("2Ki") == 2048);
  CHECK(parse_quantity("1e3") == 1000);
  CHECK(parse_quantity("95690m") == 95);
  CHECK_FALSE(parse_quantity("many"));
  CHECK_FALSE(parse_quantity("1e40"));
}

TEST_CASE("Common selectors are evaluated exactly, and the others are marked inexact") {
  const Device device{.driver = "dra.net", .attributes = {{"dra.net/rdma", "true"}, {"dra.net/kind", "a && b"}}};
  const auto [expression, admits, exact] = GENERATE(table<std::string, bool, bool>({
      {"device.driver == 'dra.net'", true, true},
      {R"("other" == device.driver)", false, true},
      {R"((device.driver == "dra.net") && device.attributes["dra.net"].rdma)", true, true},
      {R"(device.attributes["dra.net"]["kind"] == "a && b")", true, true},
      {R"(device.attributes["dra.net"].rdma != true)", false, true},
      {R"("rdma" in device.attributes["dra.net"] && has(device.attributes["dra.net"].ifName))", false, true},
      {R"(device.driver == "a" && device.driver == "b" || true)", true, false},
      {R"(device.driver == "other" && device.attributes["dra.net"].mtu > 1500)", false, false},
  }));
  CAPTURE(expression);
  const DeviceSelector selector({expression});
  CHECK(selector.admits(device) == admits);
  CHECK(selector.exact() == exact);
}

TEST_CASE("Only a pool's newest generation counts, in the server's own DRA version") {
  const Cluster cluster = read_cluster(
      {.nodes =
           R"({"items":[{"metadata":{"name":"gpu1"},"status":{"conditions":[{"type":"Ready","status":"True"}]}}]})",
       .device_classes = R"({"items":[{"apiVersion":"resource.k8s.io/v1beta1",
         "metadata":{"name":"roce.networking.k8s.aws"},
         "spec":{"selectors":[{"cel":{"expression":"device.attributes['nic'].rdma == true"}}]}}]})",
       .slices = R"({"items":[
         {"spec":{"driver":"nic","nodeName":"gpu1","pool":{"name":"p","generation":1},"devices":[
           {"name":"old","basic":{"attributes":{"rdma":{"bool":true}}}}]}},
         {"spec":{"driver":"nic","nodeName":"gpu1","pool":{"name":"p","generation":2},"devices":[
           {"name":"a","basic":{"attributes":{"rdma":{"bool":true}}}},
           {"name":"b","basic":{"attributes":{"rdma":{"bool":false}}}}]}},
         {"spec":{"driver":"gpu.nvidia.com","nodeName":"gpu1","pool":{"name":"p"},"devices":[
           {"name":"gpu-0","basic":{"attributes":{"type":{"string":"gpu"}}}},
           {"name":"mig-0","basic":{"attributes":{"type":{"string":"mig"}}}}]}}]})"});
  const cluster::PodShape shape = plan(cluster).pods.at(0).shape;
  CHECK(shape.dra_version == "v1beta1");
  CHECK(shape.devices.at(0).count == 1);
  CHECK((shape.gpus == 1 && shape.gpus_by_claim));
}

TEST_CASE("A pod requests all its node's devices, and gets the image's env for its architecture") {
  const Deployment deployment = plan(cluster_of(2, {{efa, 32}}));
  CHECK(deployment.detected.at(0)->name() == "efa");
  CHECK(deployment.pods.at(1).shape.devices.at(0).count == 32);
  CHECK_THAT(deployment.pods.at(1).shape.env.at("LD_LIBRARY_PATH"), Mentions("aarch64"));
}

TEST_CASE("A plugin's benchmark takes the nodes that have its devices, and no GPU") {
  constexpr const char* ascend = "huawei.com/Ascend910";
  Cluster cluster = cluster_of(4, {});
  CHECK_THAT(messages(plan(cluster, {}, "hccl-all-reduce-bw")), Mentions("fabric.absent") && Mentions(ascend));
  for (const std::size_t index : {1U, 2U})
    cluster.nodes[index].capacity = cluster.nodes[index].allocatable = {{ascend, 16}};
  const Deployment deployment = plan(cluster, {}, "hccl-all-reduce-bw");
  REQUIRE(deployment.pods.size() == 2);
  const cluster::PodShape& shape = deployment.pods[0].shape;
  REQUIRE(shape.devices.size() == 1);
  CHECK((shape.devices[0].name == ascend && shape.devices[0].count == 16));
  CHECK((shape.gpus == 0 && shape.tolerations.empty()));
  CHECK_THAT(shape.image, Mentions("cann"));
  cluster.nodes[2].allocatable[ascend] = 15;
  CHECK(plan(cluster, {}, "hccl-all-reduce-bw").findings.at(0).node == "gpu3");
}

TEST_CASE("A shared device is requested once, and its fabric is left for the pods to detect") {
  const Deployment deployment = plan(cluster_of(2, {{"rdma/hca_shared_devices_a", 1000}}));
  CHECK(deployment.detected.empty());
  REQUIRE(deployment.pods.at(0).shape.devices.size() == 1);
  CHECK(deployment.pods.at(0).shape.devices[0].count == 1);
}

TEST_CASE("Nodes with different fabrics are an error, unless enough nodes share one fabric") {
  Cluster cluster = cluster_of(3, {{efa, 4}});
  cluster.nodes[0].allocatable.erase(efa);
  CHECK(plan(cluster).pods.empty());
  CHECK_THAT(messages(plan(cluster)),
             Mentions("fabric.mixed") && Mentions("on gpu1, no fabric") && Mentions("gpu[2-3], efa"));
  CHECK(plan(cluster, {.count = 2}).pods.at(0).node == "gpu2");
}

TEST_CASE("A node of another model may have fewer devices") {
  Cluster cluster = cluster_of(3, {{efa, 32}});
  cluster.nodes[0].capacity[efa] = cluster.nodes[0].allocatable[efa] = 4;
  CHECK(plan(cluster).findings.at(0).node == "gpu1");
  cluster.nodes[0].labels["node.kubernetes.io/instance-type"] = "p4d";
  CHECK_FALSE(plan(cluster).findings.at(0).node);
  CHECK(plan(cluster).pods.size() == 3);
}

TEST_CASE("Each node left out is listed once, and one that was named is an error") {
  Cluster cluster = cluster_of(500, {{efa, 4}});
  for (std::size_t index = 100; index < 500; ++index) cluster.nodes[index].cordoned = true;
  cluster.nodes[0].ready = false;
  cluster.nodes[1].taints = {{"team", "a", "NoSchedule"}};
  cluster.nodes[2].taints = {{cluster::gpu_resource, "present", "NoSchedule"}};
  cluster.nodes[3].allocatable[cluster::gpu_resource] = 0;
  const Deployment deployment = plan(cluster);
  CHECK(deployment.pods.size() == 97);
  CHECK_THAT(messages(deployment), Mentions("gpu[101-500] left out: cordoned") &&
                                       Mentions("gpu1 left out: not Ready") &&
                                       Mentions("gpu2 left out: tainted team=a:NoSchedule") &&
                                       Mentions("gpu4 left out: no GPU is allocatable"));
  CHECK(plan(cluster, {.nodes = {"gpu2", "gpu3"}}).pods.empty());
  CHECK(plan(cluster, {.pods = {.tolerations = {{"team"}}}, .nodes = {"gpu2", "gpu3"}}).pods.size() == 2);
}

TEST_CASE("A domain is requested only if the nodes have its label") {
  Cluster cluster = cluster_of(2, {{efa, 4}});
  CHECK_THAT(messages(plan(cluster, {}, "nccl-all-reduce-bw-nvls")), Mentions("nvidia.com/gpu.clique is missing"));
  CHECK(plan(cluster, {}, "nccl-all-reduce-bw").pods.at(0).shape.devices.size() == 1);
  for (Node& node : cluster.nodes) node.labels["nvidia.com/gpu.clique"] = "a.1";
  CHECK(plan(cluster, {}, "nccl-all-reduce-bw").pods.at(0).shape.devices.size() == 2);
}

TEST_CASE("An event that the pod has got past is no obstacle") {
  const Pod pod =
      pod_with(R"({"startTime":"x","containerStatuses":[{"state":{"waiting":{"reason":"ContainerCreating"}}}]})");
  config::Labels events{{"FailedPrepareDynamicResources", "DRA driver x is not registered"}};
  CHECK(find_obstacle(pod, events, false)->id == "kubernetes.dra-driver");
  events["Pulling"] = "";
  CHECK_FALSE(find_obstacle(pod, events, false));
}

TEST_CASE("A pod's death is distinguished from its agent's own exit") {
  const auto ended = [](const std::string& how) {
    return describe_death(pod_with(R"({"containerStatuses":[{"name":"node","state":{"terminated":)" + how + "}}]}"));
  };
  CHECK_THAT(ended(R"({"reason":"OOMKilled","exitCode":137})"), Mentions("OOMKilled"));
  CHECK(ended(R"({"reason":"Completed","exitCode":0})").empty());
  CHECK(describe_death(pod_with(R"({"reason":"Evicted","message":"low on memory"})")) == "Evicted: low on memory");
}

TEST_CASE("A run from another machine is over only once its pods have ended or its time limit has passed") {
  const RunRecord record{.seconds = 1800};
  const Pod ended{.phase = "Succeeded"};
  CHECK(why_run_is_over(record, {}, 5, {}).empty());
  CHECK(why_run_is_over(record, {}, 1800, {ended, {.phase = "Running"}}).empty());
  CHECK_FALSE(why_run_is_over(record, {}, 5, {ended}).empty());
  CHECK_FALSE(why_run_is_over(record, {}, 3600, {}).empty());
  CHECK(why_run_is_over(record, is_alive(own_process()), 3600, {ended}).empty());
}

}  // namespace
}  // namespace fabricgate::cluster::kubernetes
