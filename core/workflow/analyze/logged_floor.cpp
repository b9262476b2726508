#include "workflow/analyze/logged_floor.hpp"

#include "base/units.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/collective.hpp"
#include "judge/logs/summary.hpp"
#include "model/nccl_algo.hpp"
#include "plan/floor.hpp"

namespace fabricgate::workflow {
namespace {

// A log shows only the GPUs that its job used. Assuming too many more of them can only lower the floor.
constexpr int usual_gpus_per_node = 8;

bool stays_in_one_domain(const judge::Run& run, const judge::TransportEvidence& evidence, const Check& check) {
  const auto is_domain = [](const config::Plugin* fabric) {
    const Check* own = check_for(fabric->description().class_, Engine::nccl);
    return own != nullptr && own->proves == Check::Proves::domain;
  };
  if (run.evidence.hosts == 1 || check.proves == Check::Proves::domain) return true;
  // A rank whose log is missing may have used the network.
  return std::ssize(run.logged_ranks) == run.evidence.ranks && evidence.observed() != "mixed" &&
         std::ranges::any_of(evidence.carriers(), is_domain);
}

// The hosts, each with the GPUs that the table lists for it.
std::vector<NodeFacts> hosts_in(const judge::Table& table) {
  std::map<std::string, CudaFacts> gpus;
  for (const auto& [rank, line] : table.ranks) gpus[line.host].devices.push_back({.name = line.device_name});
  std::vector<NodeFacts> nodes;
  nodes.reserve(gpus.size());
  for (const auto& [host, cuda] : gpus) nodes.push_back({.host = host, .cuda = cuda});
  return nodes;
}

// Why the table does not describe one job on like hosts. Empty if it does.
std::string why_shape_is_unknown(const judge::Run& run, const std::vector<NodeFacts>& nodes) {
  const judge::Table& table = *run.table;
  if (nodes.empty() || std::ssize(table.ranks) != run.evidence.ranks) return "the table does not list all the ranks";
  if (judge::group_size(table) != run.evidence.ranks) return "the ranks ran as separate groups, which share the links";
  const auto gpus = [](const NodeFacts& node) { return node.cuda->devices.size(); };
  if (std::ranges::count(nodes, gpus(nodes.front()), gpus) != std::ssize(nodes))
    return "the hosts have unequal numbers of ranks";
  std::set<std::pair<std::string, int>> devices;
  for (const auto& [rank, line] : table.ranks) devices.emplace(judge::short_name(line.host), line.device);
  // If each rank sees only its own GPU, they all call it device 0.
  if (devices.size() != table.ranks.size() && devices.size() > nodes.size())
    return "the table lists some GPUs twice, so several hosts may have the same name";
  return "";
}

// The first of the table's GPU models that `matches` accepts, given its reference entry or null.
template <class Matches>
std::optional<std::string> first_gpu(const judge::Table& table, const References& references, Matches matches) {
  for (const auto& [rank, line] : table.ranks) {
    if (matches(references.find_gpu(line.device_name))) return line.device_name.empty() ? "the GPU" : line.device_name;
  }
  return std::nullopt;
}

Detection stated_network(const NodeFacts& node, const plan::Request& request, const References& references) {
  if (!request.settings.line_rate_gbps) return {};
  const Expectation& stated = request.choices.requirements->stated;
  const GpuReference* gpu = references.find_gpu(node.cuda->devices.front().name);
  const int usual = gpu != nullptr ? gpu->per_node.value_or(usual_gpus_per_node) : usual_gpus_per_node;
  Detection detection;
  detection.line_rate_gbps = stated.network_gbps->value;
  detection.line_rate_basis = format_figure(stated.network_gbps->value) + " Gb/s, from " + stated.network_gbps->origin;
  detection.gpus_served =
      std::max(stated.gpus ? stated.gpus->value : usual, static_cast<int>(node.cuda->devices.size()));
  return detection;
}

bool turns_p2p_off(const Env& env) {
  const std::string level = lower(trim(value_of(env, "NCCL_P2P_LEVEL")));
  return to_number<int>(trim(value_of(env, "NCCL_P2P_DISABLE"))).value_or(0) != 0 || level == "loc" || level == "0";
}

// What the log leaves open that could slow down a healthy run. Empty if there is nothing.
std::string caveat_for(const judge::Run& run, const std::string& algorithm, bool one_domain,
                       const plan::Request& request, const References& references) {
  const auto is_unlisted = [](const GpuReference* gpu) { return gpu == nullptr; };
  if (const auto model = first_gpu(*run.table, references, is_unlisted))
    return *model + " is not in the list of GPUs, and its own links may be the limit";
  if (lower(algorithm) != "ring" && !(one_domain && lower(algorithm) == "nvls")) {
    // Only all-reduce has an algorithm in common use that is much slower than Ring.
    const bool may_use_tree = judge::collective_of(run) == Collective::all_reduce;
    if (may_use_tree && algorithm.empty()) return "the log does not show the algorithm, and Tree is slower than Ring";
    if (may_use_tree || !allows_algorithm(algorithm, "Ring"))
      return "the log shows " + algorithm + ", and the floor is that of Ring";
  }
  if (turns_p2p_off(run.settings) && (one_domain || run.evidence.ranks > run.evidence.hosts))
    return "NCCL_P2P_DISABLE or NCCL_P2P_LEVEL kept the traffic off NVLink";
  if (!request.recipe.nics.empty())
    return "the recipe names the NICs to use, and they may be only part of the line rate";
  return "";
}

Derivation derive_from_table(const judge::Run& run, bool one_domain, const judge::Criteria& criteria,
                             const plan::Request& request, const References& references) {
  const std::vector<NodeFacts> nodes = hosts_in(*run.table);
  if (std::string why = why_shape_is_unknown(run, nodes); !why.empty()) return {.why_none = std::move(why)};
  const auto lacks_nvlink = [](const GpuReference* gpu) { return gpu != nullptr && !gpu->nvlink_gbs; };
  if (const auto model = first_gpu(*run.table, references, lacks_nvlink))
    return {.why_none = *model + " is limited by its PCIe link, and a log does not show that link's rate"};

  const Collective collective = criteria.check->collective;
  const Row& last = *std::ranges::max_element(run.table->rows, {}, &Row::bytes);
  const std::string algorithm = traits_of(collective).point_to_point ? "" : judge::algorithm_of(run, last.bytes);
  const Detection detection = stated_network(nodes.front(), request, references);
  plan::JobShape shape{.detections = std::vector(nodes.size(), &detection),
                       .fabric = criteria.fabric != nullptr ? criteria.fabric->name() : "",
                       .collective = collective,
                       .gpus_per_node = static_cast<int>(nodes.front().cuda->devices.size()),
                       .one_domain = one_domain,
                       .ring_only = lower(algorithm) != "nvls",
                       .pxn_off = run.heading.cross_rail || plan::turns_pxn_off(run.settings)};
  for (const NodeFacts& node : nodes) shape.nodes.push_back(&node);
  Derivation derived = plan::derive_floor(shape, references);
  // Another algorithm can meet Ring's floor with only half of the links working, so only a miss says something.
  if (derived.needs_ring && !allows_algorithm(algorithm, "Ring") && last.busbw_gbs >= derived.floor->gbs)
    return {.why_none = "a derived floor applies only to the Ring algorithm, but the log shows " + algorithm};
  derived.caveat = caveat_for(run, algorithm, one_domain, request, references);
  shape.pxn_off = true;
  const std::optional<Floor> without_pxn = plan::derive_floor(shape, references).floor;
  const bool pxn_decides = without_pxn && without_pxn->gbs <= last.busbw_gbs && last.busbw_gbs < derived.floor->gbs;
  if (pxn_decides && shape.gpus_per_node > 1 && !run.point_to_point.relayed)
    derived.caveat = "the log does not show that PXN was used";
  return derived;
}

Derivation derive_if_possible(const judge::Run& run, const judge::TransportEvidence& evidence,
                              const judge::Criteria& criteria, const plan::Request& request,
                              const References& references) {
  if (run.heading.engine != Engine::nccl || !run.table || run.table->rows.empty()) return {};
  const std::optional<Collective> collective = judge::collective_of(run);
  if (!collective) return {.why_none = "the table does not name its collective"};
  const bool one_domain = stays_in_one_domain(run, evidence, *criteria.check);
  // Scripts rely on an all-reduce log getting no floor unless they describe the hardware.
  const bool needs_rate = traits_of(*collective).floor && (!one_domain || collective == Collective::all_reduce);
  if (needs_rate && !request.settings.line_rate_gbps)
    return {.why_none = "to derive one, give --line-rate, or network-gbps in the recipe's `expect`"};
  if (!one_domain && criteria.fabric != nullptr && criteria.fabric->description().fallback)
    return {.why_none = "sockets are not expected to reach the line rate"};
  return derive_from_table(run, one_domain, criteria, request, references);
}

}  // namespace

Derivation derive_for_log(const judge::Run& run, const judge::TransportEvidence& evidence,
                          const judge::Criteria& criteria, const plan::Request& request, const References& references) {
  Derivation derived = derive_if_possible(run, evidence, criteria, request, references);
  if (request.settings.line_rate_gbps) derived.line_rate_gbs = *request.settings.line_rate_gbps / 8;
  return derived;
}

}  // namespace fabricgate::workflow
