#include "cluster/kubernetes/deployment.hpp"
#include "cluster/kubernetes/run_record.hpp"
#include "cluster/kubernetes/selector.hpp"
#include "support/catch.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

constexpr const char* gpu_resource = "nvidia.com/gpu";
constexpr const char* gpu_device_class = "gpu.nvidia.com";
constexpr const char* efa = "vpc.amazonaws.com/efa";

Cluster cluster_of(int nodes, Amounts resources) {
  resources[gpu_resource] = 8;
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

Deployment plan(const Cluster& cluster, NodeRequest wanted_nodes = {}, const char* check = "nccl-all-reduce-bw-net") {
  static const config::Registry registry = config::load_plugins({PLUGIN_DIR});
  for (const config::Plugin& plugin : registry.plugins) add_plugin_check(plugin.description());
  config::Choices choices(registry, {}, "", {});
  wanted_nodes.gpu_vendors.known = choices.gpu_vendors->known;
  choices.requirements = std::make_shared<Requirements>(
      Requirements{.references = {.gpus = {{.models = {"NVIDIA L4", "*GB200*", "*GH200*"}}}}});
  return plan_deployment(cluster, wanted_nodes, registry, choices, *find_check(check));
}

std::string messages(const Deployment& deployment) {
  std::string all;
  for (const Finding& finding : deployment.findings) all += finding.id + ": " + finding.message + "\n";
  return all;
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

TEST_CASE("Our mark counts only for the cordon that it was set with") {
  const auto [marker, cordoner, cordoned_at, ours] = GENERATE(table<std::string, std::string, std::string, bool>({
      {"kubectl-annotate", "kubectl", "10:00:05", true},
      {"kubectl-annotate", "kubectl", "11:00:00", false},
      {"kubectl-annotate", "fabricgate", "11:00:00", true},
      {"fabricgate", "kubectl", "10:00:05", false},
  }));
  ClusterReader reader;
  reader.add(Listing::nodes, R"({"items":[{"metadata":{"annotations":{"fabricgate.io/cordon-reason":"fabricgate: x"},
    "managedFields":[{"fieldsV1":{"f:metadata":{"f:annotations":{"f:fabricgate.io/cordon-reason":{}}}},
      "time":"2026-01-01T10:00:00Z","manager":")" +
                                 marker + R"("},
      {"fieldsV1":{"f:spec":{"f:unschedulable":{}}},"manager":")" +
                                 cordoner + R"(","time":"2026-01-01T)" + cordoned_at + R"(Z"}]}}]})");
  const auto cluster = std::move(reader).finish();
  CHECK(cluster.nodes[0].cordon_reason == (ours ? "fabricgate: x" : ""));
}

TEST_CASE("A retest tolerates the cordon of its admitted nodes, and of no other") {
  Cluster cluster = cluster_of(4, {{efa, 4}});
  for (const std::size_t index : {0U, 1U}) {
    cluster.nodes[index].cordoned = true;
    cluster.nodes[index].taints = {{"node.kubernetes.io/unschedulable", "", "NoSchedule"}};
  }
  const Deployment deployment = plan(cluster, {.admitted = {"gpu1"}});
  REQUIRE(deployment.pods.size() == 3);
  for (const PlannedPod& pod : deployment.pods) {
    CHECK(std::ranges::count(pod.shape.tolerations, "node.kubernetes.io/unschedulable", &Toleration::key) ==
          (pod.node == "gpu1" ? 1 : 0));
  }
}

TEST_CASE("Only a pool's newest generation counts, in the server's own DRA version") {
  ClusterReader reader;
  CHECK(reader.add_api_groups(R"({"groups":[{"name":"resource.k8s.io",
    "preferredVersion":{"groupVersion":"resource.k8s.io/v1beta1","version":"v1beta1"}}]})") ==
        "resource.k8s.io/v1beta1");
  reader.add(Listing::nodes,
             R"({"items":[{"metadata":{"name":"gpu1"},"status":{"conditions":[{"type":"Ready","status":"True"}]}}]})");
  reader.add(Listing::device_classes, R"({"items":[{"metadata":{"name":"roce.networking.k8s.aws"},
    "spec":{"selectors":[{"cel":{"expression":"device.attributes['nic'].rdma == true"}}]}}]})");
  CHECK(reader.add(Listing::slices, R"({"metadata":{"continue":"more"},"items":[
    {"spec":{"driver":"nic","nodeName":"gpu1","pool":{"name":"p","generation":1},"devices":[
      {"name":"old","basic":{"attributes":{"rdma":{"bool":true}}}}]}}]})") == "more");
  CHECK(reader
            .add(Listing::slices, R"({"items":[
    {"spec":{"driver":"nic","nodeName":"gpu1","pool":{"name":"p","generation":2},"devices":[
      {"name":"a","basic":{"attributes":{"rdma":{"bool":true}}}},
      {"name":"b","basic":{"attributes":{"rdma":{"bool":false}}}}]}},
    {"spec":{"driver":"gpu.nvidia.com","nodeName":"gpu1","pool":{"name":"p"},"devices":[
      {"name":"gpu-0","basic":{"attributes":{"type":{"string":"gpu"}}}},
      {"name":"mig-0","basic":{"attributes":{"type":{"string":"mig"}}}}]}}]})")
            .empty());
  const Cluster cluster = std::move(reader).finish();
  const cluster::PodShape shape = plan(cluster).pods.at(0).shape;
  CHECK(shape.dra_version == "v1beta1");
  CHECK(shape.devices.at(0).count == 1);
  CHECK((shape.gpus == 1 && shape.gpu_source.kind == ResourceKind::claim));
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
  cluster.nodes[2].taints = {{gpu_resource, "present", "NoSchedule"}};
  cluster.nodes[3].allocatable[gpu_resource] = 0;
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
  const Deployment unserved = plan(cluster, {}, "nccl-all-reduce-bw");
  CHECK(unserved.pods.at(0).shape.devices.size() == 1);
  CHECK_THAT(messages(unserved),
             Mentions("runs without nvls") && Mentions("does not serve resource.nvidia.com/v1beta1"));
  cluster.api_versions = {"resource.nvidia.com/v1beta1"};
  CHECK(plan(cluster, {}, "nccl-all-reduce-bw").pods.at(0).shape.devices.size() == 2);
}

TEST_CASE("A pod requests every RDMA and SR-IOV resource of its node, and leaves the link layer to the pods") {
  const auto [offered, requested] = GENERATE(table<Amounts, Amounts>({
      {{{"rdma/ib", 64}}, {{"rdma/ib", 1}}},
      {{{"rdma/hca_shared_devices_a", 1000}, {"rdma/hca_shared_devices_b", 1000}},
       {{"rdma/hca_shared_devices_a", 1}, {"rdma/hca_shared_devices_b", 1}}},
      {{{"nvidia.com/mlnxnics", 4}}, {{"nvidia.com/mlnxnics", 4}}},
      {{{"nvidia.com/sriov_resource_rail_0", 1}, {"nvidia.com/sriov_resource_rail_1", 1}},
       {{"nvidia.com/sriov_resource_rail_0", 1}, {"nvidia.com/sriov_resource_rail_1", 1}}},
  }));
  const Deployment deployment = plan(cluster_of(2, offered));
  Amounts requests;
  for (const config::DeviceRequest& device : deployment.pods.at(0).shape.devices) requests[device.name] = *device.count;
  CHECK(requests == requested);
  CHECK((deployment.detected.empty() && deployment.findings.empty()));
}

TEST_CASE("A node that has lost the resource of one rail is named") {
  constexpr const char* rail = "nvidia.com/sriov_resource_rail_1";
  Cluster cluster = cluster_of(3, {{"nvidia.com/sriov_resource_rail_0", 1}, {rail, 1}});
  cluster.nodes[1].allocatable.erase(rail);
  const Deployment deployment = plan(cluster);
  CHECK(deployment.findings.at(0).node == "gpu2");
  CHECK_THAT(messages(deployment), Mentions(rail) && Mentions("is 0 on gpu2"));
}

TEST_CASE("A device that its driver has tainted counts as unhealthy") {
  Cluster cluster = cluster_of(2, {});
  cluster.device_classes["roce.networking.k8s.aws"] = {};
  for (Node& node : cluster.nodes) node.devices.assign(4, {.driver = "nic"});
  cluster.nodes[1].devices[0].tainted = true;
  CHECK_THAT(messages(plan(cluster)), Mentions("only 3 of its 4"));
}

std::vector<std::string> nodes_of(const Deployment& deployment) {
  std::vector<std::string> names(deployment.pods.size());
  std::ranges::transform(deployment.pods, names.begin(), &PlannedPod::node);
  return names;
}

using Names = std::vector<std::string>;

TEST_CASE("All of a node's taints are listed at once, and * covers none that takes the node out of service") {
  Cluster cluster = cluster_of(5, {{efa, 4}});
  cluster.nodes[0].taints = {{"dedicated", "a", "NoSchedule"}, {"dedicated", "a", "NoExecute"}};
  cluster.nodes[1].cordoned = true;
  cluster.nodes[2].taints = {{"karpenter.sh/disrupted", "", "NoSchedule"}};
  CHECK_THAT(plan(cluster).findings.back().remedy + messages(plan(cluster)),
             Mentions("tainted dedicated=a:NoSchedule, dedicated=a:NoExecute"));
  const ClusterOptions all{.tolerations = {{}}};
  const Deployment deployment = plan(cluster, {.pods = all});
  CHECK(nodes_of(deployment) == Names{"gpu1", "gpu4", "gpu5"});
  CHECK(deployment.left_out.size() == 2);
  CHECK(nodes_of(plan(cluster, {.pods = all, .nodes = {"gpu2", "gpu3"}})) == Names{"gpu2", "gpu3"});

  ClusterOptions cordons{.tolerations = {{}, {"node.kubernetes.io/unschedulable"}}};
  CHECK(plan(cluster, {.pods = cordons}).pods.size() == 4);
  cordons.placement.follows_aicr = true;
  CHECK(plan(cluster, {.pods = cordons}).pods.size() == 3);
}

TEST_CASE("Under AICR, the recipe's accelerator narrows the nodes") {
  const auto [accelerator, product, chosen] = GENERATE(table<std::string, std::string, bool>({
      {"gb300", "NVIDIA-GB300", true},
      {"b200", "NVIDIA-GB200", false},
      {"h200", "NVIDIA-GH200-480GB", false},
      {"h100", "NVIDIA-H100-80GB-HBM3", true},
      {"l40", "NVIDIA-L40S", true},
      {"rtx-pro-6000", "NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition", true},
  }));
  CAPTURE(accelerator, product);
  Cluster cluster = cluster_of(3, {{efa, 4}});
  NodeRequest wanted{.pods = {.placement = {.accelerator = accelerator, .follows_aicr = true}}};
  CHECK(plan(cluster, wanted).pods.size() == 3);
  for (Node& node : cluster.nodes) node.labels["nvidia.com/gpu.product"] = product;
  cluster.nodes[0].labels["nvidia.com/gpu.product"] = "NVIDIA-L4";
  const Deployment deployment = plan(cluster, wanted);
  CHECK(nodes_of(deployment) == (chosen ? Names{"gpu2", "gpu3"} : Names()));
  CHECK(deployment.left_out.empty());
  wanted.pods.placement.follows_aicr = false;
  CHECK(plan(cluster, wanted).pods.size() == 3);
}

TEST_CASE("Under AICR, a node whose label names no known GPU counts as left out, unless enough others are tested") {
  Cluster cluster = cluster_of(3, {{efa, 4}});
  for (Node& node : cluster.nodes) node.labels["nvidia.com/gpu.product"] = "NVIDIA-GB300";
  cluster.nodes[2].labels["nvidia.com/gpu.product"] = GENERATE("", "NVIDIA-Graphics-Device");
  NodeRequest wanted{.pods = {.placement = {.accelerator = "gb300", .follows_aicr = true}}};
  CHECK(plan(cluster, wanted).left_out.at(0).name == "gpu3");
  wanted.count = 2;
  CHECK(plan(cluster, wanted).left_out.empty());
}

TEST_CASE("SR-IOV functions for plain networking are not requested") {
  CHECK(plan(cluster_of(2, {{"nvidia.com/sriov_netdevice", 8}})).pods.at(0).shape.devices.empty());
}

TEST_CASE("Under AICR on EKS, the most common instance type is tested and the others are reported") {
  Cluster cluster = cluster_of(3, {{efa, 4}});
  for (Node& node : cluster.nodes)
    node.labels[instance_type_label] = node.name == "gpu1" ? "p5.4xlarge" : "p5.48xlarge";
  const Deployment deployment = plan(cluster, {.pods = {.placement = {.service = "eks", .follows_aicr = true}}});
  CHECK(nodes_of(deployment) == Names{"gpu2", "gpu3"});
  CHECK(deployment.left_out.at(0).name == "gpu1");
}

TEST_CASE("The recipe's policy chooses between the device plugin and DRA for GPUs") {
  Cluster cluster = cluster_of(2, {{efa, 4}});
  const NodeRequest by_claim{.pods = {.placement = {.gpu_kind = ResourceKind::claim}}};
  CHECK_THAT(messages(plan(cluster, by_claim)), Mentions("asks for GPUs from the DRA driver"));
  for (Node& node : cluster.nodes) node.devices.assign(8, {.driver = gpu_device_class});
  CHECK_FALSE(plan(cluster).pods.at(0).shape.gpu_source.kind == ResourceKind::claim);
  CHECK(plan(cluster, by_claim).pods.at(0).shape.gpu_source.kind == ResourceKind::claim);
}

TEST_CASE("When shortfalls are tolerated, only the nodes that lack the fabric get no pod") {
  Cluster cluster = cluster_of(4, {{efa, 4}});
  cluster.nodes[0].allocatable.erase(efa);
  cluster.nodes[1].allocatable[efa] = 3;
  const Deployment deployment = plan(cluster, {.tolerates_shortfalls = true});
  CHECK(nodes_of(deployment) == Names{"gpu2", "gpu3", "gpu4"});
  CHECK(deployment.left_out.at(0).name == "gpu1");
  CHECK_THAT(messages(deployment), Mentions("fabric.mixed") && Mentions("kubernetes.device-count"));
  const config::Placement more{.resources = {{{.name = efa, .count = 5}}}};
  CHECK(plan(cluster, {.pods = {.placement = more}, .tolerates_shortfalls = true}).pods.empty());
}

TEST_CASE("A resource that no node has ends the plan, also when only some nodes are in a clique") {
  Cluster cluster = cluster_of(3, {{efa, 4}});
  cluster.nodes[0].labels["nvidia.com/gpu.clique"] = cluster.nodes[1].labels["nvidia.com/gpu.clique"] = "a.1";
  const config::Placement misspelt{.resources = {{{.name = "vpc.amazonaws.com/efaa"}}}};
  const Deployment deployment =
      plan(cluster, {.pods = {.placement = misspelt}, .tolerates_shortfalls = true}, "nccl-all-reduce-bw-nvls");
  CHECK(deployment.pods.empty());
  CHECK_THAT(messages(deployment), Mentions("the recipe asks for vpc.amazonaws.com/efaa"));
}

Cluster gke_cluster(const std::string& accelerator, const std::vector<std::string>& networks) {
  Amounts resources;
  for (const std::string& network : networks)
    resources.insert(
        {{"networking.gke.io.networks/" + network, 1}, {"networking.gke.io.networks/" + network + ".IP", 64}});
  Cluster cluster = cluster_of(2, resources);
  for (Node& node : cluster.nodes) node.labels["cloud.google.com/gke-accelerator"] = accelerator;
  return cluster;
}

TEST_CASE("A fabric is found by its label, and its pods get the node's own networks") {
  const Cluster cluster = gke_cluster("nvidia-h100-mega-80gb", {"a-gpu-nic-0", "a-gpu-nic-1", "storage"});
  const Deployment deployment = plan(cluster);
  CHECK(deployment.detected.at(0)->name() == "tcpxo");
  const PodShape& shape = deployment.pods.at(0).shape;
  CHECK(shape.sidecars.at(0).name == "tcpxo-daemon");
  CHECK_THAT(shape.annotations.at("networking.gke.io/interfaces"),
             Mentions(R"("interfaceName":"eth2","network":"a-gpu-nic-1"}])"));
  CHECK(plan(cluster, {}, "host-all-reduce-bw").pods.at(0).shape.sidecars.empty());
  CHECK(plan(gke_cluster("nvidia-h100-80gb", {"a-gpu-nic-0"})).pods.at(0).shape.sidecars.empty());
}

TEST_CASE("Pods are fitted for a fabric that refines another, but only the pods can choose between the two") {
  const Deployment deployment = plan(gke_cluster("nvidia-b200", {"gvnic-1", "rdma-0"}));
  CHECK(deployment.detected.empty());
  CHECK(deployment.pods.at(0).shape.host_paths.at(1).mount == "/usr/local/gib");
  CHECK_THAT(deployment.pods.at(0).shape.annotations.at("networking.gke.io/interfaces"),
             Mentions("rdma-0") && !Mentions("gvnic"));
}

TEST_CASE("A run takes one vendor's GPUs, and asks which if the nodes leave it open") {
  Cluster cluster = cluster_of(4, {});
  for (const int node : {2, 3}) cluster.nodes[node].capacity = cluster.nodes[node].allocatable = {{"amd.com/gpu", 8}};
  CHECK(nodes_of(plan(cluster)) == Names{"gpu1", "gpu2"});
  CHECK_THAT(messages(plan(cluster)), Mentions("gpu[3-4] left out: the GPUs are from amd"));
  const PodShape shape = plan(cluster, {.gpu_vendors = {.chosen = "amd"}}).pods.at(0).shape;
  CHECK((shape.nodes == Names{"gpu3"} && shape.gpu_source.name == "amd.com/gpu"));
  CHECK_THAT(shape.image, Mentions("rocm/"));
  CHECK_THROWS_WITH(plan(cluster, {.nodes = {"gpu1", "gpu3"}}), Mentions("several vendors"));
  cluster.nodes[0].allocatable["amd.com/gpu"] = 1;
  CHECK_THROWS_WITH(plan(cluster), Mentions("several vendors"));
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
