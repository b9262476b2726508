#include "floor/floor.hpp"

#include "support/catch.hpp"

using namespace fabricgate;

namespace {

struct Cluster {
  std::vector<NodeFacts> nodes;
  std::vector<Detection> detections;

  Cluster(const std::string& model, std::size_t gpus, const std::vector<std::optional<double>>& line_rates) {
    for (const auto& gbps : line_rates) {
      nodes.push_back({.pci = {{.address = "gpu", .max_link_gts = 16, .max_link_width = 16}},
                       .gpus = std::vector<std::string>(gpus, "gpu"),
                       .cuda = CudaFacts{.devices = std::vector<CudaDevice>(gpus, {model})}});
      detections.push_back({.line_rate_gbps = gbps});
    }
  }

  Derivation derive(int gpus_used, const std::string& fabric = "roce", bool one_domain = false) const {
    JobShape shape{.fabric = fabric, .gpus_per_node = gpus_used, .one_domain = one_domain};
    for (const NodeFacts& node : nodes) shape.nodes.push_back(&node);
    for (const Detection& detection : detections) shape.detections.push_back(&detection);
    return derive_floor(shape, read_references(SOURCE_DIR "/configs/reference"));
  }
};

}  // namespace

TEST_CASE("the derived floor is 0.8 of the lower of the NICs and the GPUs' links") {
  const Derivation derived = Cluster("NVIDIA H100 80GB HBM3", 8, {3200, 3200}).derive(8);
  CHECK(derived.floor->gbs == Approx(320));
  CHECK(derived.needs_ring);
  CHECK(Cluster("NVIDIA A100-SXM4-80GB", 8, {3200, 3200}).derive(8).floor->gbs == Approx(240));
  CHECK(Cluster("NVIDIA A100 80GB PCIe", 4, {800, 800}).derive(4).floor->gbs == Approx(0.8 * 31.508).epsilon(0.001));
}

TEST_CASE("it scales with the share of GPUs, and a broken node does not lower it") {
  CHECK(Cluster("NVIDIA H100 80GB HBM3", 8, {3200, 3200}).derive(2).floor->gbs == Approx(80));
  CHECK(Cluster("NVIDIA H100 80GB HBM3", 8, {2800, std::nullopt, 3200}).derive(8).floor->gbs == Approx(320));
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
  CHECK_THAT(Cluster("Voodoo 2", 8, {3200, 3200}).derive(8).why_none, Mentions("Voodoo 2"));
  CHECK_THAT(Cluster("NVIDIA H200", 8, {std::nullopt, std::nullopt}).derive(8).why_none, Mentions("line rate"));
}

TEST_CASE("the flag is exact and comes first; a recipe passes at 0.9") {
  const Check& check = default_nccl_check();
  const Recipe recipe{.constraints = {{check.name, {330, "recipe.yaml:5"}}}};
  CHECK(stated_floors(100, recipe, check).stated->gbs == 100);
  CHECK(stated_floors(std::nullopt, recipe, check).stated->gbs == 297);
  CHECK_FALSE(stated_floors(std::nullopt, recipe, *find_check("nccl-all-reduce-bw-net")).stated);
}
