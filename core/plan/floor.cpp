#include "plan/floor.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/units.hpp"
#include "fabricgate/pci.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::plan {
namespace {

constexpr double recipe_tolerance = 0.9;  // a run passes at this fraction of a recipe's constraint, as in AICR
constexpr double derived_share = 0.8;     // the derived floor is this fraction of what the slowest stage can carry

// One stage of the path between GPUs, such as PCIe or NVLink: its bandwidth, and its description for reports.
struct Stage {
  double gbs = 0;
  std::string words;
};

bool operator<(const Stage& one, const Stage& other) {
  return std::tie(one.gbs, one.words) < std::tie(other.gbs, other.words);
}

// A healthy job runs at the speed of its slowest GPU model, so look at every GPU of every node. GPUs that the reference
// data does not list are skipped.
template <class StageOf>
std::optional<Stage> slowest_gpu_stage(const JobShape& shape, const References& references, StageOf stage_of) {
  std::optional<Stage> slowest;
  for (const NodeFacts* node : shape.nodes) {
    for (const CudaDevice& device : node->cuda->devices) {
      const GpuReference* gpu = references.find_gpu(device.name);
      const std::optional<Stage> stage = gpu != nullptr ? stage_of(*node, device, *gpu) : std::nullopt;
      if (stage && (!slowest || *stage < *slowest)) slowest = stage;
    }
  }
  return slowest;
}

std::optional<Stage> pcie_stage(const NodeFacts& node, const CudaDevice& device, int gpus, const PcieShares& shares) {
  const PciDevice* function = pci::find(node, device.pci);
  const auto gbps = function != nullptr ? pci::slot_gbps(node, *function) : std::nullopt;
  if (!gbps) return std::nullopt;
  const double share = gpus > 1 ? shares.several_gpus : shares.one_gpu;
  return Stage{share * *gbps / 8, fmt::format("{} of PCIe's {} GB/s", share, format_figure(*gbps / 8))};
}

// The floor for a job that uses no NIC.
Derivation within_domain(const JobShape& shape, const References& references) {
  const int gpus = shape.gpus_per_node * static_cast<int>(shape.nodes.size());
  const auto stage = slowest_gpu_stage(
      shape, references,
      [&](const NodeFacts& node, const CudaDevice& device, const GpuReference& gpu) -> std::optional<Stage> {
        if (!gpu.nvlink_gbs) return pcie_stage(node, device, gpus, references.pcie);
        if (!gpu.domain_busbw_gbs || gpus < gpu.domain_gpus) return std::nullopt;
        const double gbs = shape.ring_only ? *gpu.ring_gbs : *gpu.domain_busbw_gbs;
        return Stage{gbs, fmt::format("{} GB/s, published for {} over NVLink{}", gbs, gpu.name,
                                      shape.ring_only ? " under Ring" : "")};
      });
  if (!stage) {
    std::set<std::string> models;
    for (const NodeFacts* node : shape.nodes) {
      for (const CudaDevice& device : node->cuda->devices) models.insert(device.name);
    }
    return {.why_none = fmt::format("there is no published speed for {} x {} on one node or in one NVLink domain", gpus,
                                    join(models, " or "))};
  }
  return {.floor = Floor{.gbs = derived_share * stage->gbs,
                         .origin = FloorOrigin::derived,
                         .arithmetic = fmt::format("{} x {}", derived_share, stage->words)}};
}

// What one node's NICs can carry for this job, before derived_share is applied. Null if its line rate is unknown.
std::optional<Derivation> nic_limit(const JobShape& shape, std::size_t index, int gpus_on_node,
                                    const References& references) {
  const Detection& detection = *shape.detections[index];
  if (!detection.line_rate_gbps) return std::nullopt;
  const int served = detection.gpus_served.value_or(gpus_on_node);
  double line_gbps = *detection.line_rate_gbps;
  std::string basis = detection.line_rate_basis;
  const GpuReference* gpu = references.find_gpu(shape.nodes[index]->cuda->devices.front().name);
  if (gpu != nullptr && gpu->nic_gbps_per_gpu.contains(shape.fabric)) {
    line_gbps = std::min(line_gbps, gpu->nic_gbps_per_gpu.at(shape.fabric) * served);
    basis += fmt::format(", at most {} Gb/s a GPU", gpu->nic_gbps_per_gpu.at(shape.fabric));
  }
  const double gbps = std::min(line_gbps, detection.payload_gbps.value_or(line_gbps));
  if (gbps < line_gbps) basis += ", minus PCIe overhead";
  const int used = std::min(shape.gpus_per_node, served);
  const std::string share = used < served ? fmt::format(" x {}/{} GPUs", used, served) : "";
  return Derivation{
      .floor = Floor{.gbs = gbps / 8 * used / served,
                     .origin = FloorOrigin::derived,
                     .arithmetic = fmt::format("NICs {} GB/s [{}]{}", format_figure(gbps / 8), basis, share)},
      .needs_ring = true,
      .line_rate_gbs = line_gbps / 8};
}

Derivation over_network(const JobShape& shape, const References& references) {
  std::size_t gpus_on_node = 0;
  for (const NodeFacts* node : shape.nodes)
    gpus_on_node = std::max({gpus_on_node, node->gpus.size(), node->cuda->devices.size()});
  // Use the node with the fastest NICs, so that a node with a missing NIC cannot lower the floor.
  std::optional<Derivation> best;
  for (std::size_t index = 0; index < shape.nodes.size(); ++index) {
    const auto own = nic_limit(shape, index, static_cast<int>(gpus_on_node), references);
    if (own &&
        (!best || std::pair(own->floor->gbs, own->line_rate_gbs) > std::pair(best->floor->gbs, best->line_rate_gbs)))
      best = own;
  }
  if (!best) {
    const std::string& reason = shape.detections.front()->line_rate_basis;
    return {.why_none = "the line rate of " + shape.fabric + " is not known" + (reason.empty() ? "" : ": " + reason)};
  }
  const auto cap = slowest_gpu_stage(
      shape, references,
      [&](const NodeFacts& node, const CudaDevice& device, const GpuReference& gpu) -> std::optional<Stage> {
        if (!gpu.nvlink_gbs) return pcie_stage(node, device, shape.gpus_per_node, references.pcie);
        return Stage{*gpu.ring_gbs, fmt::format("Ring over NVLink {} GB/s", format_figure(*gpu.ring_gbs))};
      });
  Floor& floor = *best->floor;
  floor.gbs = derived_share * std::min(floor.gbs, cap ? cap->gbs : floor.gbs);
  floor.arithmetic = cap ? fmt::format("{} x min({}, {})", derived_share, floor.arithmetic, cap->words)
                         : fmt::format("{} x {}", derived_share, floor.arithmetic);
  return *best;
}

}  // namespace

Floors stated_floors(std::optional<double> min_busbw, const config::Recipe& recipe, const Check& check) {
  if (min_busbw) return {.stated = Floor{*min_busbw, FloorOrigin::flag, "as given"}, .derived_waived = true};
  Floors floors{.derived_waived = recipe.waives_derived_floor};
  if (const auto found = recipe.constraints.find(check.name); found != recipe.constraints.end()) {
    const auto& [gbs, origin] = found->second;
    floors.stated = {.gbs = gbs * (recipe_tolerance * 10) / 10,
                     .origin = FloorOrigin::recipe,
                     .arithmetic = fmt::format("{} x {} GB/s, from {}", recipe_tolerance, format_figure(gbs), origin)};
  }
  return floors;
}

Derivation derive_floor(const JobShape& shape, const References& references) {
  return shape.one_domain ? within_domain(shape, references) : over_network(shape, references);
}

}  // namespace fabricgate::plan
