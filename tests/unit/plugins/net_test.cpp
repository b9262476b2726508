#include "built_plugin.hpp"
#include "fabricgate/text.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

Gid ipv4_gid(int index) {
  return {index, "0000:0000:0000:0000:0000:ffff:0a00:c801", "RoCE v2"};
}

// Each port is on a ConnectX-7 card of its own, with a Gen5 x16 link.
NodeFacts roce_node(int ports) {
  NodeFacts node{.host = "gpu01"};
  node.interfaces = {{.name = "ens5", .up = true, .default_route = true, .addresses = {"10.9.0.2"}}};
  for (int index = 0; index < ports; ++index) {
    const std::string address = "0000:1" + std::to_string(index) + ":00.0";
    node.pci.push_back({address, 0x15b3, 0x1021, 0x020000});
    node.pci.back().max_link_gts = 32;
    node.pci.back().max_link_width = 16;
    node.ports.push_back({.device = "mlx5_" + std::to_string(index),
                          .pci = address,
                          .vendor_id = 0x15b3,
                          .device_id = 0x1021,
                          .link_layer = "Ethernet",
                          .state = "ACTIVE",
                          .rate_gbps = 400,
                          .gids = {{ipv4_gid(3)}}});
  }
  return node;
}

Detection detect(const NodeFacts& node, const std::string& plugin = "roce", std::vector<std::string> nics = {}) {
  return ask<Detection>(plugin, &fabricgate_plugin::detect, DetectRequest{.node = node, .nics = std::move(nics)});
}

Env env(const NodeFacts& node, const std::string& plugin = "roce", std::vector<std::string> nics = {}) {
  const WorkloadRequest request{node, detect(node, plugin, std::move(nics))};
  return ask<Workload>(plugin, &fabricgate_plugin::workload, request).env;
}

bool expects(const std::string& plugin, const std::string& message) {
  const auto banners = ask<Description>(plugin, &fabricgate_plugin::describe, Env()).expected_banners;
  return std::ranges::all_of(banners, [&](const auto& banner) { return matches("*" + banner + "*", message); });
}

constexpr double gen5_x16 = 32 * 16 * 128.0 / 130;

}  // namespace

TEST_CASE("a slow, dead or driverless port does not lower the line rate") {
  NodeFacts node = roce_node(4);
  node.ports[0].rate_gbps = 100;
  node.ports[1].state = "DOWN";
  node.ports.pop_back();
  const Detection detection = detect(node);
  CHECK(detection.line_rate_gbps == 1600.0);
  CHECK(detection.line_rate_basis == "4 x 400 Gb/s");
}

TEST_CASE("PCIe caps a card's ports together, unless it is Data Direct") {
  NodeFacts node = roce_node(2);
  node.pci[1].address = node.ports[1].pci = "0000:10:00.1";
  node.ports[0].device_id = node.ports[1].device_id = 0x1023;
  node.ports[0].nic_model = node.ports[1].nic_model = {.gbps = 800, .data_direct = true};
  CHECK(detect(node).line_rate_gbps.value() == Approx(gen5_x16));
  CHECK(detect(node).line_rate_basis == "2 x 400 Gb/s, capped by PCIe at 1 x 504.1 Gb/s");

  node.pci.push_back({"0009:03:00.0", 0x15b3, 0x2100, 0x080100});
  CHECK(detect(node).line_rate_gbps == 800.0);
}

TEST_CASE("the virtual functions of one port count once") {
  NodeFacts node = roce_node(3);
  node.pci[0].physical_function = node.pci[1].physical_function = node.pci[2].address;
  node.ports.pop_back();
  const Detection detection = detect(node);
  CHECK(detection.nics.size() == 2);
  CHECK(detection.line_rate_gbps == 400.0);
  CHECK(detection.findings.empty());
}

TEST_CASE("an unknown PCIe link does not cap the line rate") {
  NodeFacts node = roce_node(1);
  node.pci[0].max_link_gts.reset();
  CHECK(detect(node).line_rate_gbps == 400.0);
}

TEST_CASE("a port that is down gives an estimated rate but no line rate") {
  NodeFacts node = roce_node(1);
  node.ports[0].state = "DOWN";
  node.ports[0].rate_gbps = 40;
  const Detection detection = detect(node);
  CHECK_FALSE(detection.line_rate_gbps);
  CHECK(detection.weight_gbps == 400);
  CHECK_THAT(detection.line_rate_basis, Mentions("mlx5_0"));
}

TEST_CASE("a port that libibverbs cannot use is an error") {
  NodeFacts node = roce_node(2);
  std::string expected;
  SECTION("a device") {
    node.verbs = {.offers = {"mlx5_0"}};
    expected = "port.not-offered";
  }
  SECTION("the library") {
    node.verbs = {.error = "cannot load libibverbs.so.1"};
    expected = "verbs.unavailable";
  }
  SECTION("access") {
    node.ports[1].device_node = DeviceNode::denied;
    expected = "port.device-node-denied";
  }
  const Detection detection = detect(node);
  REQUIRE(detection.findings.size() == 1);
  CHECK(detection.findings[0].id == expected);
  CHECK(detection.findings[0].severity == Severity::error);
  CHECK(detection.found);
  CHECK_FALSE(detection.nics.at(1).usable);
}

TEST_CASE("roce names its ports, interface and GID exactly") {
  NodeFacts node = roce_node(2);
  for (RdmaPort& port : node.ports) {
    port.gids = {{1, "fe80:0000:0000:0000:0000:0000:0000:0001", "RoCE v2"}, ipv4_gid(4), ipv4_gid(5)};
    port.gids->at(1).type = "IB/RoCE v1";
  }
  CHECK(env(node) ==
        Env{{"NCCL_IB_HCA", "=mlx5_0:1,mlx5_1:1"}, {"NCCL_IB_GID_INDEX", "5"}, {"NCCL_SOCKET_IFNAME", "=ens5"}});
  CHECK(detect(node).nics.at(0).address == "10.0.200.1");

  node.ports[1].gids = {{ipv4_gid(7)}};
  CHECK_FALSE(env(node).contains("NCCL_IB_GID_INDEX"));
  CHECK(env(node, "roce", {"mlx5_1"}).at("NCCL_IB_GID_INDEX") == "7");
}

TEST_CASE("infiniband sets no GID, and socket only its interface") {
  NodeFacts node = roce_node(1);
  node.ports[0].link_layer = "InfiniBand";
  CHECK(env(node, "infiniband") == Env{{"NCCL_IB_HCA", "=mlx5_0:1"}, {"NCCL_SOCKET_IFNAME", "=ens5"}});
  CHECK(env(node, "socket") == Env{{"NCCL_SOCKET_IFNAME", "=ens5"}});
  CHECK(detect(node, "socket").nics.at(0).address == "10.9.0.2");
  CHECK_FALSE(detect(node, "socket").line_rate_gbps);
}

TEST_CASE("efa narrows libfabric to the named adapters, and warns of a libfabric without it") {
  NodeFacts node = roce_node(2);
  for (RdmaPort& port : node.ports) port.driver = "efa";
  CHECK(env(node, "efa") == Env{{"NCCL_SOCKET_IFNAME", "=ens5"}});
  CHECK(env(node, "efa", {"mlx5_1"}).at("FI_EFA_IFACE") == "mlx5_1");
  node.libfabric = {.version = "1.17", .offers = {"tcp/lo"}};
  CHECK(detect(node, "efa").findings.at(0).id == "libfabric.no-provider");
}

TEST_CASE("expected banners match across versions and tell the link layers apart") {
  const std::string roce = "NET/IB : Using [0]mlx5_0:1/RoCE [RO]; OOB ib0:10.0.0.1<0>";
  const std::string infiniband = "NET/IB : Using [0]mlx5_0:1/IB/SHARP [RO]; OOB eth0:10.0.0.1<0>";
  CHECK(expects("roce", roce));
  CHECK(expects("roce", "NET/gIB : Using [0]={[0] a:1/RoCE, [1] b:1/RoCE} ; OOB eth0:10.0.0.1<0>"));
  CHECK(expects("infiniband", infiniband));
  CHECK_FALSE(expects("roce", infiniband));
  CHECK_FALSE(expects("infiniband", roce));
  CHECK(expects("efa", "NET/OFI Selected Provider is efa;ofi_rxr"));
  CHECK(expects("efa", "NET/OFI Selected provider is efa, fabric is efa-direct (found 32 nics)"));
  CHECK_FALSE(expects("efa", "NET/OFI Setting provider_filter to efa"));
}
