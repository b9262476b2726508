#include "plan/selection.hpp"

#include "support/catch.hpp"
#include "test_nodes.hpp"

using namespace fabricgate;
using namespace fabricgate::test;

TEST_CASE("detection selects the RDMA fabric, and sockets only if there is none") {
  const Selection roce = select_network(gpu_nodes(2, 2));
  REQUIRE(roce.plugin != nullptr);
  CHECK(roce.plugin->name() == "roce");
  CHECK_FALSE(roce.named());
  CHECK(ids_of(roce.findings).empty());
  REQUIRE(roce.on_nodes.size() == 2);
  CHECK(nic_names(roce.on_nodes[1].nics) == Names{"mlx5_0", "mlx5_1"});
  CHECK(roce.on_nodes[1].line_rate_gbps == 800.0);

  const Selection plain = select_network(gpu_nodes(2, 0));
  REQUIRE(plain.plugin != nullptr);
  CHECK(plain.plugin->name() == "socket");
}

TEST_CASE("of two fabrics the faster is selected, and the other is mentioned") {
  const Selection selection = select_network(gpu_nodes(2, 1, 2));
  REQUIRE(selection.plugin != nullptr);
  CHECK(selection.plugin->name() == "infiniband");
  REQUIRE(ids_of(selection.findings) == Names{"fabric.also-present"});
  CHECK(selection.findings[0].severity == Severity::info);
  CHECK_THAT(selection.findings[0].remedy, Mentions("--fabric roce"));
}

TEST_CASE("two equal fabrics are a tie, which the user must break") {
  const auto nodes = gpu_nodes(2, 2, 2);
  const Selection selection = select_network(nodes);
  CHECK(selection.plugin == nullptr);
  CHECK(selection.tied);
  CHECK(ids_of(selection.findings) == Names{"fabric.tie"});
  CHECK_FALSE(select_network(nodes, "roce").tied);
}

TEST_CASE("a named fabric is selected even if another is faster") {
  const std::string fabric = GENERATE("roce", "socket");
  const Selection selection = select_network(gpu_nodes(2, 1, 2), fabric);
  REQUIRE(selection.plugin != nullptr);
  CHECK(selection.plugin->name() == fabric);
  CHECK(selection.named());
  CHECK(ids_of(selection.findings).empty());
}

TEST_CASE("a named fabric that is absent is an error, with no fallback") {
  const Selection selection = select_network(gpu_nodes(2, 2), "infiniband");
  CHECK(selection.plugin == nullptr);
  REQUIRE(ids_of(selection.findings) == Names{"fabric.absent"});
  CHECK(selection.findings[0].severity == Severity::error);
  CHECK_FALSE(selection.findings[0].node);
  CHECK_THAT(selection.findings[0].message, Mentions("the fabric there is roce"));
}

TEST_CASE("the one node that lacks a named fabric is named") {
  auto nodes = gpu_nodes(3, 0);
  add_ports(nodes[0], 2, "Ethernet");
  add_ports(nodes[2], 2, "Ethernet");
  const Selection selection = select_network(nodes, "roce");
  CHECK(selection.plugin == nullptr);
  REQUIRE(ids_of(selection.findings) == Names{"fabric.absent"});
  CHECK(selection.findings[0].node.value_or("") == "gpu02");
}

TEST_CASE("a class that no node has is absent") {
  const Selection selection = plan::select_fabric(built_plugins(), "nvlink", {}, gpu_nodes(2, 2), {});
  CHECK(selection.plugin == nullptr);
  CHECK_FALSE(selection.tied);
  CHECK(ids_of(selection.findings) == Names{"fabric.absent"});
}

TEST_CASE("mixed nodes select nothing, and only a node that differs from a majority is named") {
  const int count = GENERATE(2, 3);
  auto nodes = gpu_nodes(count, 0);
  for (std::size_t node = 1; node < nodes.size(); ++node) add_ports(nodes[node], 2, "Ethernet");
  const Selection selection = select_network(nodes);
  CHECK(selection.plugin == nullptr);
  REQUIRE(ids_of(selection.findings) == Names{"fabric.mixed"});
  CHECK_THAT(selection.findings[0].message, Mentions("socket on gpu01"));
  CHECK(selection.findings[0].node.value_or("") == (count == 3 ? "gpu01" : ""));
}

TEST_CASE("a dead port is reported on its node, and changes neither the fabric nor the line rate") {
  auto nodes = gpu_nodes(2, 2);
  nodes[1].ports[0].state = "DOWN";
  const Selection selection = select_network(nodes);
  REQUIRE(selection.plugin != nullptr);
  CHECK(selection.plugin->name() == "roce");
  REQUIRE(ids_of(selection.findings) == Names{"port.down"});
  CHECK(selection.findings[0].node.value_or("") == "gpu02");
  CHECK(selection.on_nodes[1].line_rate_gbps == 800.0);
}

TEST_CASE("named NICs limit the selection") {
  const Selection selection = select_network(gpu_nodes(2, 2), "", {"mlx5_1"});
  REQUIRE(selection.plugin != nullptr);
  CHECK(nic_names(selection.on_nodes[0].nics) == Names{"mlx5_1"});
  CHECK(selection.on_nodes[0].only_these);
  CHECK(selection.on_nodes[0].line_rate_gbps == 400.0);
}
