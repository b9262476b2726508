#include "plan/floor.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/units.hpp"
#include "fabricgate/pci.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::plan {
namespace {

constexpr double recipe_tolerance = 0.9;  // a run passes at this fraction of a recipe's constraint, as in AICR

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

Floor share_of_slowest(double share, const std::vector<Stage>& stages) {
  std::vector<std::string> words;
  std::ranges::transform(stages, std::back_inserter(words), &Stage::words);
  return {.gbs = share * std::ranges::min(stages, {}, &Stage::gbs).gbs,
          .origin = FloorOrigin::derived,
          .arithmetic = fmt::format("{} x {}", share, words.size() == 1 ? words.front() : "min(" + join(words) + ")")};
}

// The floor for a job that uses no NIC.
Derivation within_domain(const JobShape& shape, const References& references) {
  const CollectiveTraits& traits = traits_of(shape.collective);
  // The other collectives' published figures do not depend on NVLS.
  const bool under_ring = shape.ring_only && shape.collective == Collective::all_reduce;
  const int gpus = shape.gpus_per_node * static_cast<int>(shape.nodes.size());
  const auto stage = slowest_gpu_stage(
      shape, references,
      [&](const NodeFacts& node, const CudaDevice& device, const GpuReference& gpu) -> std::optional<Stage> {
        // The PCIe shares are those of a ring.
        if (!gpu.nvlink_gbs)
          return traits.point_to_point ? std::nullopt : pcie_stage(node, device, gpus, references.pcie);
        const auto published = gpu.domain_busbw_gbs.find(shape.collective);
        if (published == gpu.domain_busbw_gbs.end() || gpus < gpu.domain_gpus) return std::nullopt;
        const double gbs = under_ring ? std::min(*gpu.ring_gbs, published->second) : published->second;
        return Stage{gbs, fmt::format("{} GB/s, published for {} over {}{}", gbs, gpu.name, gpu.link,
                                      under_ring ? " under Ring" : "")};
      });
  if (!stage) {
    std::set<std::string> models;
    for (const NodeFacts* node : shape.nodes) {
      for (const CudaDevice& device : node->cuda->devices) models.insert(device.name);
    }
    return {.why_none = fmt::format("there is no published {} speed for {} x {} on one node or in one NVLink domain",
                                    traits.words, gpus, join(models, " or "))};
  }
  return {.floor = share_of_slowest(traits.floor->share, {*stage})};
}

struct NicLimit {
  Stage stage;  // what the NICs of the job's GPUs can carry
  double line_rate_gbs = 0;
};

// Null if the node's line rate is unknown.
std::optional<NicLimit> nic_limit(const JobShape& shape, std::size_t index, int gpus_on_node,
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
  return NicLimit{
      .stage = {gbps / 8 * used / served, fmt::format("NICs {} GB/s [{}]{}", format_figure(gbps / 8), basis, share)},
      .line_rate_gbs = line_gbps / 8};
}

// Turns a rate that all the GPUs of a node share into the busbw that the collective can reach with it.
Stage as_busbw(Stage stage, const JobShape& shape) {
  const CollectiveTraits& traits = traits_of(shape.collective);
  const auto per_host = static_cast<double>(shape.gpus_per_node);
  const double reach =
      traits.floor->reach({.ranks = per_host * static_cast<double>(shape.nodes.size()), .per_host = per_host});
  if (reach != 1) stage.words += fmt::format(" x {} for {}", format_figure(reach), traits.words);
  stage.gbs *= reach;
  return stage;
}

bool has_pxn(const JobShape& shape, const References& references) {
  return !shape.pxn_off && std::ranges::all_of(shape.nodes, [&](const NodeFacts* node) {
    const GpuReference* gpu = references.find_gpu(node->cuda->devices.front().name);
    return gpu != nullptr && gpu->nvlink_gbs && gpu->pxn;
  });
}

// The partitions of a GPU share its links, and reach less than it does whole.
bool has_partitions(const NodeFacts* node) {
  std::set<std::string> cards;
  return std::ranges::any_of(node->cuda->devices, [&](const CudaDevice& device) {
    return !device.pci.empty() && !cards.insert(pci::card_of(device.pci)).second;
  });
}

Derivation over_network(const JobShape& shape, const References& references) {
  std::size_t gpus_on_node = 0;
  for (const NodeFacts* node : shape.nodes)
    gpus_on_node = std::max({gpus_on_node, node->gpus.size(), node->cuda->devices.size()});
  // Use the node with the fastest NICs, so that a node with a missing NIC cannot lower the floor.
  std::optional<NicLimit> best;
  for (std::size_t index = 0; index < shape.nodes.size(); ++index) {
    const auto own = nic_limit(shape, index, static_cast<int>(gpus_on_node), references);
    if (own &&
        (!best || std::pair(own->stage.gbs, own->line_rate_gbs) > std::pair(best->stage.gbs, best->line_rate_gbs)))
      best = own;
  }
  if (!best) {
    const std::string& reason = shape.detections.front()->line_rate_basis;
    return {.why_none = "the line rate of " + shape.fabric + " is not known" + (reason.empty() ? "" : ": " + reason)};
  }
  const CollectiveTraits& traits = traits_of(shape.collective);
  if (!traits.point_to_point && !shape.not_ring.empty()) {
    return {.why_none = "a derived floor applies only to the Ring algorithm, but " + shape.not_ring,
            .line_rate_gbs = best->line_rate_gbs};
  }
  const auto cap = slowest_gpu_stage(
      shape, references,
      [&](const NodeFacts& node, const CudaDevice& device, const GpuReference& gpu) -> std::optional<Stage> {
        if (gpu.nvlink_gbs)
          return Stage{*gpu.ring_gbs, fmt::format("Ring over {} {} GB/s", gpu.link, format_figure(*gpu.ring_gbs))};
        const std::optional<Stage> pcie = pcie_stage(node, device, shape.gpus_per_node, references.pcie);
        return pcie ? std::optional(as_busbw(*pcie, shape)) : std::nullopt;
      });
  std::vector<Stage> stages{as_busbw(best->stage, shape)};
  if (cap) stages.push_back(*cap);
  if (const auto most = traits.floor->most_gbs; most && *most < stages.front().gbs)
    stages.push_back({*most, fmt::format("{} GB/s to one peer", *most)});
  const FloorRule& rule = *traits.floor;
  const double share = has_pxn(shape, references) ? rule.share : rule.share_without_pxn.value_or(rule.share);
  return {.floor = share_of_slowest(share, stages),
          .needs_ring = !traits.point_to_point,
          .line_rate_gbs = best->line_rate_gbs};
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

bool turns_pxn_off(const Env& env) {
  return to_number<int>(trim(value_of(env, "NCCL_PXN_DISABLE"))).value_or(0) != 0 ||
         trim(value_of(env, "NCCL_P2P_PXN_LEVEL")) == "0";
}

Derivation derive_floor(const JobShape& shape, const References& references) {
  if (const CollectiveTraits& traits = traits_of(shape.collective); !traits.floor)
    return {.why_none = "floors are derived only for " + join(runnable_collectives())};
  if (std::ranges::any_of(shape.nodes, has_partitions))
    return {.why_none = "the GPUs are partitioned, and a derived floor is for whole GPUs"};
  return shape.one_domain ? within_domain(shape, references) : over_network(shape, references);
}

}  // namespace fabricgate::plan
