#include "plan/floor.hpp"

#include "base/text/yaml_file.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

struct Cluster {
  std::vector<NodeFacts> nodes;
  std::vector<Detection> detections;
  Collective collective = Collective::all_reduce;
  std::string not_ring;

  Cluster(const std::string& model, std::size_t gpus, const std::vector<std::optional<double>>& line_rates) {
    for (const auto& gbps : line_rates) {
      NodeFacts& node = nodes.emplace_back(NodeFacts{.cuda = CudaFacts()});
      for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
        const std::string address = node.gpus.emplace_back("gpu" + std::to_string(gpu));
        node.pci.push_back({.address = address, .max_link_gts = 16, .max_link_width = 16});
        node.cuda->devices.push_back({model, address});
      }
      detections.push_back({.line_rate_gbps = gbps});
    }
  }

  void refit(std::size_t node, const std::string& model) {
    for (CudaDevice& device : nodes[node].cuda->devices) device.name = model;
  }

  Derivation derive(int gpus_used, const std::string& fabric = "roce", bool one_domain = false,
                    bool ring_only = false) const {
    static const References references = config::read_references(SOURCE_DIR "/configs/reference");
    plan::JobShape shape{.fabric = fabric,
                         .collective = collective,
                         .gpus_per_node = gpus_used,
                         .one_domain = one_domain,
                         .ring_only = ring_only,
                         .not_ring = not_ring};
    for (const NodeFacts& node : nodes) shape.nodes.push_back(&node);
    for (const Detection& detection : detections) shape.detections.push_back(&detection);
    return plan::derive_floor(shape, references);
  }
};

}  // namespace

TEST_CASE("every healthy published run clears its derived floor by 5%, and no faulty one does") {
  const Yaml figures = Yaml::load(SOURCE_DIR "/configs/reference/published.yaml", "setup.reference")["figures"];
  std::map<Collective, int> held;
  for (const auto& [name, figure] : figures.entries()) {
    const Yaml node = figure["node"];
    if (!node) continue;
    INFO(name);
    const Yaml conditions = figure["conditions"];
    const auto number = [](const Yaml& place, double otherwise) { return place ? place.number() : otherwise; };
    const double gpus = node["gpus"].number();
    const double nodes = number(conditions["nodes"], 2);
    const std::optional<double> gbps = node["gbps"] ? std::optional(node["gbps"].number()) : std::nullopt;
    Cluster cluster(node["gpu"].text(), static_cast<std::size_t>(gpus),
                    std::vector(static_cast<std::size_t>(nodes), gbps));
    for (NodeFacts& facts : cluster.nodes) facts.pci[0].max_link_gts = number(node["pcie-gts"], 32);
    if (figure["collective"]) cluster.collective = find_collective(figure["collective"].text()).value();
    const bool ring = conditions["algorithm"] && conditions["algorithm"].text() == "Ring";
    const Derivation derived = cluster.derive(static_cast<int>(number(conditions["gpus"], gpus * nodes) / nodes),
                                              conditions["fabric"] ? conditions["fabric"].text() : "", !gbps, ring);
    REQUIRE(derived.floor);
    if (figure["faulty"]) {
      CHECK(figure["busbw-gbs"].number() < derived.floor->gbs);
    } else {
      CHECK(figure["busbw-gbs"].number() >= 1.05 * derived.floor->gbs);
    }
    ++held[cluster.collective];
  }
  CHECK(held[Collective::all_reduce] >= 35);
  for (const CollectiveTraits& traits : all_collectives()) {
    if (traits.floor) CHECK(held[traits.collective] >= 4);
  }
}

TEST_CASE("the derived floor is 0.8 of the weakest stage") {
  const Derivation derived = Cluster("NVIDIA H100 80GB HBM3", 8, {1600, 1600}).derive(8);
  CHECK(derived.floor->gbs == Approx(160));
  CHECK(derived.needs_ring);
  CHECK(Cluster("NVIDIA H100 80GB HBM3", 8, {3200, 3200}).derive(8).floor->gbs == Approx(0.8 * 370));
  CHECK(Cluster("NVIDIA H800", 8, {3200, 3200}).derive(8).floor->gbs == Approx(0.8 * 0.75 * 200));
  CHECK(Cluster("NVIDIA L40S", 8, {400, 400}).derive(8).floor->gbs == Approx(0.8 * 0.15 * 31.508).epsilon(0.001));
  CHECK(Cluster("NVIDIA L40S", 1, {400, 400}).derive(1).floor->gbs == Approx(0.8 * 0.45 * 31.508).epsilon(0.001));
}

TEST_CASE("a NIC that its slot limits loses PCIe's overhead too") {
  Cluster cluster("NVIDIA B200", 8, {2016, 2016});
  for (Detection& detection : cluster.detections) detection.payload_gbps = 1712;
  CHECK(cluster.derive(8).floor->gbs == Approx(0.8 * 214));
  CHECK(cluster.derive(8).line_rate_gbs == 252);
}

TEST_CASE("it scales with the share of GPUs, and a broken node does not lower it") {
  CHECK(Cluster("NVIDIA H100 80GB HBM3", 8, {3200, 3200}).derive(2).floor->gbs == Approx(80));
  CHECK(Cluster("NVIDIA GB300", 4, {2800, std::nullopt, 3200}).derive(4).floor->gbs == Approx(320));
}

TEST_CASE("a job that was given half a node is not scaled twice") {
  Cluster cluster("NVIDIA H100 80GB HBM3", 8, {1600, 1600});
  for (Detection& detection : cluster.detections) detection.gpus_served = 4;
  CHECK(cluster.derive(4).floor->gbs == Approx(160));
}

TEST_CASE("the order of the nodes does not matter") {
  Cluster cluster("NVIDIA H100 80GB HBM3", 8, {3200, 3200, 3200});
  cluster.refit(0, "Voodoo 2");
  cluster.refit(1, "NVIDIA A100-SXM4-80GB");
  for (int turn = 0; turn < 3; ++turn) {
    CHECK(cluster.derive(8).floor->gbs == Approx(0.8 * 230.77));
    std::ranges::rotate(cluster.nodes, cluster.nodes.begin() + 1);
  }
}

TEST_CASE("a mix of PCIe and SXM GPUs gets the PCIe floor in either order") {
  Cluster cluster("NVIDIA H100 80GB HBM3", 8, {3200, 3200});
  const std::size_t pcie_node = GENERATE(0U, 1U);
  cluster.refit(pcie_node, "NVIDIA H100 PCIe");
  CHECK(cluster.derive(8).floor->gbs == Approx(0.8 * 0.15 * 31.508).epsilon(0.001));
}

TEST_CASE("the reason for having no floor names every GPU model, in either order") {
  Cluster cluster("Voodoo 2", 4, {3200, 3200});
  const std::size_t other_node = GENERATE(0U, 1U);
  cluster.refit(other_node, "Riva TNT");
  CHECK_THAT(cluster.derive(4, "nvls", true).why_none, Mentions("8 x Riva TNT or Voodoo 2"));
}

TEST_CASE("the floor uses the encoding of each PCIe generation") {
  const auto floor_at = [](double gts) {
    Cluster cluster("NVIDIA L40S", 1, {3200, 3200});
    for (NodeFacts& node : cluster.nodes) node.pci[0].max_link_gts = gts;
    return cluster.derive(1).floor->gbs;
  };
  const double share_of_x16 = 0.8 * 0.45 * 16 / 8;
  CHECK(floor_at(5) == Approx(share_of_x16 * 5 * 8 / 10));
  CHECK(floor_at(32) == Approx(share_of_x16 * 32 * 128 / 130));
  CHECK(floor_at(64) == Approx(share_of_x16 * 64 * 242 / 256));
}

TEST_CASE("an unknown GPU or PCIe link removes its cap, and not the floor") {
  CHECK(Cluster("Voodoo 2", 8, {3200, 3200}).derive(8).floor->gbs == Approx(320));
  Cluster cluster("NVIDIA L4", 1, {100, 100});
  for (NodeFacts& node : cluster.nodes) node.pci.clear();
  CHECK(cluster.derive(1).floor->gbs == Approx(10));
}

TEST_CASE("NICs that share bandwidth do not add up") {
  CHECK(Cluster("NVIDIA GB200", 4, {6400, 6400}).derive(4, "efa").floor->gbs == Approx(160));
}

TEST_CASE("within one NVLink domain a published figure stands in") {
  const Cluster rack("NVIDIA GB300", 4, {1600, 1600});
  CHECK(rack.derive(4, "nvls", true).floor->gbs == Approx(0.8 * 841.17));
  CHECK_FALSE(rack.derive(4, "nvls", true).needs_ring);
  CHECK_FALSE(rack.derive(1, "nvls", true).floor);
}

TEST_CASE("an unknown input gives no floor, and says which") {
  CHECK_THAT(Cluster("Voodoo 2", 8, {3200}).derive(8, "roce", true).why_none, Mentions("Voodoo 2"));
  CHECK_THAT(Cluster("NVIDIA H200", 8, {std::nullopt, std::nullopt}).derive(8).why_none, Mentions("line rate"));
}

TEST_CASE("each collective's floor follows from what it can reach") {
  using enum Collective;
  const auto floor_of = [](Collective collective, const std::string& model, double gbps, int gpus_used,
                           std::size_t nodes = 2) {
    Cluster cluster(model, 8, std::vector<std::optional<double>>(nodes, gbps));
    cluster.collective = collective;
    return cluster.derive(gpus_used).floor.value().gbs;
  };
  const std::string h100 = "NVIDIA H100 80GB HBM3";
  CHECK(floor_of(all_gather, h100, 3200, 8) == Approx(0.8 * 370));
  CHECK(floor_of(reduce_scatter, h100, 3200, 2) == Approx(0.8 * 100));
  CHECK(floor_of(alltoall, h100, 3200, 8) == Approx(0.7 * 50 * 15 / 8));
  CHECK(floor_of(alltoall, h100, 3200, 8, 10) == Approx(0.7 * 50 * 79 / 72));
  CHECK(floor_of(alltoall, h100, 3200, 2) == Approx(0.7 * 50 * 3 / 2));
  CHECK(floor_of(alltoall, "NVIDIA H800", 6400, 8) == Approx(0.7 * 150));
  CHECK(floor_of(alltoall, "NVIDIA L40S", 3200, 8) == Approx(0.5 * 0.15 * 31.508 * 15 / 64).epsilon(0.001));
  CHECK(floor_of(sendrecv, h100, 1600, 8) == Approx(0.25 * 25));
  CHECK(floor_of(sendrecv, h100, 1600, 1) == Approx(0.25 * 25));
  CHECK(floor_of(sendrecv, "NVIDIA B300", 6400, 8) == Approx(0.25 * 50));
}

TEST_CASE("only a collective that has an algorithm needs Ring") {
  Cluster cluster("NVIDIA H200", 8, {3200, 3200});
  cluster.collective = GENERATE(Collective::all_reduce, Collective::all_gather, Collective::reduce_scatter,
                                Collective::alltoall, Collective::sendrecv);
  const bool has_algorithm = cluster.collective != Collective::alltoall && cluster.collective != Collective::sendrecv;
  CHECK(cluster.derive(8).needs_ring == has_algorithm);
  cluster.not_ring = "NCCL_ALGO is set to Tree";
  CHECK(cluster.derive(8).floor.has_value() != has_algorithm);
  CHECK(cluster.derive(8).line_rate_gbs == 400);
}

TEST_CASE("within one domain a collective needs a published figure of its own") {
  Cluster rack("NVIDIA GB300", 4, {1600, 1600});
  rack.collective = Collective::alltoall;
  CHECK(rack.derive(4, "nvls", true, true).floor->gbs == Approx(0.7 * 678.57));
  rack.collective = Collective::sendrecv;
  CHECK_THAT(rack.derive(4, "nvls", true).why_none, Mentions("no published send-receive speed for 8 x NVIDIA GB300"));
  Cluster pcie("NVIDIA L40S", 4, {400});
  pcie.collective = Collective::all_gather;
  CHECK(pcie.derive(4, "roce", true).floor);
  pcie.collective = Collective::alltoall;
  CHECK_FALSE(pcie.derive(4, "roce", true).floor);
}

TEST_CASE("the flag is exact and comes first; a recipe passes at 0.9") {
  const Check& check = default_nccl_check();
  const config::Recipe recipe{.constraints = {{check.name, {330, "recipe.yaml:5"}}}};
  CHECK(plan::stated_floors(100, recipe, check).stated->gbs == 100);
  CHECK(plan::stated_floors(std::nullopt, recipe, check).stated->gbs == 297);
  CHECK_FALSE(plan::stated_floors(std::nullopt, recipe, *find_check("nccl-all-reduce-bw-net")).stated);
}

TEST_CASE("AMD's GPUs get floors from their own figures, unless they are partitioned") {
  Cluster cluster("AMD Instinct MI300X", 8, {3200, 3200});
  CHECK(cluster.derive(8).floor->gbs == Approx(0.8 * 358.37));
  CHECK(Cluster("AMD Instinct MI300X", 8, {3200}).derive(8, "roce", true).floor->gbs < 304);
  cluster.nodes[1].cuda->devices[1].pci = "gpu0.1";
  CHECK_THAT(cluster.derive(8).why_none, Mentions("partitioned"));
}
