#include "floor/floor.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/units.hpp"

namespace fabricgate {
namespace {

constexpr double recipe_tolerance = 0.9;  // as in AICR
constexpr double derived_share = 0.8;

std::optional<double> pcie_gbs(const NodeFacts& node) {
  if (node.gpus.empty()) return std::nullopt;
  const auto gpu = std::ranges::find(node.pci, node.gpus.front(), &PciDevice::address);
  if (gpu == node.pci.end() || !gpu->max_link_gts || !gpu->max_link_width) return std::nullopt;
  return *gpu->max_link_gts * *gpu->max_link_width / 8 * (*gpu->max_link_gts < 8 ? 0.8 : 128.0 / 130);
}

Derivation within_domain(const JobShape& shape, const GpuReference& gpu) {
  const int gpus = shape.gpus_per_node * static_cast<int>(shape.nodes.size());
  if (!gpu.domain_busbw_gbs || gpus < gpu.domain_gpus) {
    return {.why_none = fmt::format("no figure is published for {} x {} in one NVLink domain", gpus, gpu.name)};
  }
  const double gbs = derived_share * *gpu.domain_busbw_gbs;
  return {
      Floor{gbs, FloorOrigin::derived,
            fmt::format("{} x {} GB/s, published for {} over NVLink", derived_share, *gpu.domain_busbw_gbs, gpu.name)}};
}

Derivation over_network(const JobShape& shape, const GpuReference& gpu) {
  // The best node sets the bar, so that one with a part missing cannot lower it.
  const Detection* best = nullptr;
  std::size_t gpus_on_node = 0;
  std::optional<double> gpu_link = gpu.nvlink_gbs;
  for (std::size_t index = 0; index < shape.nodes.size(); ++index) {
    const NodeFacts& node = *shape.nodes[index];
    const Detection* detection = shape.detections[index];
    if (detection->line_rate_gbps && (best == nullptr || detection->line_rate_gbps > best->line_rate_gbps))
      best = detection;
    gpus_on_node = std::max({gpus_on_node, node.gpus.size(), node.cuda->devices.size()});
    if (!gpu.nvlink_gbs) gpu_link = std::max(gpu_link, pcie_gbs(node));
  }
  if (best == nullptr) return {.why_none = "the line rate of " + shape.fabric + " is not known"};
  double nics = *best->line_rate_gbps / 8;
  std::string basis = best->line_rate_basis;
  if (const auto shared = gpu.nic_gbps_per_gpu.find(shape.fabric); shared != gpu.nic_gbps_per_gpu.end()) {
    nics = std::min(nics, shared->second * static_cast<double>(gpus_on_node) / 8);
    basis += fmt::format(", at most {} Gb/s a GPU", shared->second);
  }
  if (!gpu_link) return {.why_none = "the GPUs' PCIe rate is not known", .line_rate_gbs = nics};
  const double gbs =
      derived_share * std::min(nics, *gpu_link) * shape.gpus_per_node / static_cast<double>(gpus_on_node);
  return {.floor = Floor{gbs, FloorOrigin::derived,
                         fmt::format("{} x min(NICs {} GB/s [{}], {} {} GB/s) x {}/{} GPUs", derived_share,
                                     format_figure(nics), basis, gpu.nvlink_gbs ? "NVLink" : "PCIe",
                                     format_figure(*gpu_link), shape.gpus_per_node, gpus_on_node)},
          .needs_ring = true,
          .line_rate_gbs = nics};
}

}  // namespace

Floors stated_floors(std::optional<double> min_busbw, const Recipe& recipe, const Check& check) {
  if (min_busbw) return {.stated = Floor{*min_busbw, FloorOrigin::flag, "as given"}, .derived_waived = true};
  Floors floors{.derived_waived = recipe.waives_derived_floor};
  if (const auto found = recipe.constraints.find(check.name); found != recipe.constraints.end()) {
    const auto& [gbs, origin] = found->second;
    floors.stated = {gbs * (recipe_tolerance * 10) / 10, FloorOrigin::recipe,
                     fmt::format("{} x {} GB/s, from {}", recipe_tolerance, format_figure(gbs), origin)};
  }
  return floors;
}

Derivation derive_floor(const JobShape& shape, const References& references) {
  const std::string& model = shape.nodes.front()->cuda->devices.front().name;
  const GpuReference* gpu = references.find_gpu(model);
  if (gpu == nullptr) return {.why_none = "there is no reference figure for " + model};
  return shape.one_domain ? within_domain(shape, *gpu) : over_network(shape, *gpu);
}

}  // namespace fabricgate
