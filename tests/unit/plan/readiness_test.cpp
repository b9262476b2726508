#include "plan/readiness.hpp"

#include "support/catch.hpp"
#include "test_nodes.hpp"

using namespace fabricgate;
using namespace fabricgate::test;

namespace {

// Gives the node's two GPUs these vendors, and hides them from CUDA.
void set_gpu_vendors(NodeFacts& node, std::uint32_t first, std::uint32_t second) {
  node.pci.push_back({.address = node.gpus[0], .vendor = first, .class_code = pci::controller_3d << 8U});
  node.pci.push_back({.address = node.gpus[1], .vendor = second, .class_code = pci::controller_3d << 8U});
  node.cuda = CudaFacts{.error = "no device"};
}

}  // namespace

TEST_CASE("GPUs that no plugin knows are unsupported, and not a broken driver") {
  auto nodes = gpu_nodes(3, 2);
  set_gpu_vendors(nodes[1], pci::amd, pci::amd);
  set_gpu_vendors(nodes[2], pci::amd, pci::amd);
  CHECK_THROWS_WITH(plan::find_missing_gpus(nodes, {}),
                    Mentions("unsupported GPU vendor: the GPUs of gpu[02-03] are from PCI vendor 1002"));
}

TEST_CASE("an NVIDIA GPU that CUDA does not see is a broken driver, even beside a GPU that no plugin knows") {
  auto nodes = gpu_nodes(2, 2);
  set_gpu_vendors(nodes[1], GENERATE(pci::nvidia, pci::amd), pci::nvidia);
  const auto findings = plan::find_missing_gpus(nodes, {});
  REQUIRE(ids_of(findings) == Names{"gpu.driver"});
  CHECK(findings[0].node.value_or("") == "gpu02");
}
