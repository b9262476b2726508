#include "plan/readiness.hpp"

#include <utility>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "plan/gpu_vendors.hpp"
#include "plan/requirements.hpp"

namespace fabricgate::plan {
namespace {

std::size_t visible_gpus(const NodeFacts& node) {
  return node.cuda ? node.cuda->devices.size() : 0;
}

// Reports each node whose count differs from the most common count: an error if it is lower, a warning if it is higher.
std::vector<Finding> find_odd_counts(const std::vector<NodeFacts>& nodes, const std::vector<std::size_t>& counts,
                                     const std::string& noun, Finding finding) {
  std::map<std::size_t, std::size_t, std::greater<>> nodes_with;  // the higher count wins a tie
  for (const std::size_t count : counts) ++nodes_with[count];
  const auto [usual, sharers] =
      *std::ranges::max_element(nodes_with, {}, [](const auto& entry) { return entry.second; });
  std::vector<Finding> findings;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (counts[node] == usual) continue;
    finding.severity = counts[node] < usual ? Severity::error : Severity::warning;
    finding.node = nodes[node].host;
    finding.message = "the node has " + counted(counts[node], noun) + ", compared with " + std::to_string(usual) +
                      " on " + counted(sharers, "other node");
    findings.push_back(finding);
  }
  return findings;
}

std::vector<Finding> find_odd_gpu_counts(const std::vector<NodeFacts>& nodes) {
  std::vector<std::size_t> counts(nodes.size());
  std::ranges::transform(nodes, counts.begin(), visible_gpus);
  auto findings = find_odd_counts(nodes, counts, "GPU", {.id = "gpu.count"_id});
  for (const NodeFacts& node : nodes) {
    if (visible_gpus(node) >= node.gpus.size() || std::ranges::count(findings, node.host, &Finding::node) != 0)
      continue;
    findings.push_back({.id = "gpu.hidden"_id,
                        .severity = Severity::warning,
                        .node = node.host,
                        .message = node.cuda->runtime + " sees only " + std::to_string(visible_gpus(node)) +
                                   " of the node's " + counted(node.gpus.size(), "GPU") +
                                   ", so the others were not tested"});
  }
  return findings;
}

std::vector<Finding> find_odd_nic_counts(const std::vector<NodeFacts>& nodes,
                                         const std::vector<Detection>& detections) {
  std::vector<std::size_t> counts(nodes.size());
  std::ranges::transform(detections, counts.begin(), [](const Detection& detection) { return detection.nics.size(); });
  // Look first for GPUs without a NIC. Detection may pick a storage NIC in place of a lost one, so counts can mislead.
  std::vector<Finding> findings;
  const auto unserved = [](const Detection& detection) { return detection.gpus_without_nic.size(); };
  const auto best = static_cast<std::size_t>(std::ranges::min_element(detections, {}, unserved) - detections.begin());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].gpus.size() != nodes[best].gpus.size() || unserved(detections[node]) == unserved(detections[best]))
      continue;
    findings.push_back({.id = "nic.missing"_id,
                        .node = nodes[node].host,
                        .message = "there is no compute NIC on the PCIe switch of GPU " +
                                   join(detections[node].gpus_without_nic) + ", although other nodes have one there"});
  }
  if (!findings.empty()) return findings;
  findings = find_odd_counts(nodes, counts, "compute NIC", {.id = "nic.count"_id});
  // Without a majority, blame no node: the other nodes could just as well have an extra NIC.
  for (Finding& finding : findings) {
    if (2 * findings.size() >= nodes.size())
      finding.message = "on " + *std::exchange(finding.node, {}) + ", " + finding.message;
  }
  return findings;
}

// Adds the findings from comparing nodes with each other. Findings whose id is `stated_id` become warnings: if the
// required count is known, a node that merely differs from its peers is not faulty.
void add_comparison(std::vector<Finding> comparison, const std::string& stated_id, std::vector<Finding>& findings) {
  for (Finding& finding : comparison) {
    if (finding.id == stated_id) finding.severity = Severity::warning;
    findings.push_back(std::move(finding));
  }
}

// Catches nodes that all lost the same NICs. Comparing such nodes with each other shows nothing, and their platform may
// not be in the catalogue.
void warn_of_thin_network(const NodeFacts& node, const Detection& detection, const References& references,
                          std::vector<Finding>& findings) {
  constexpr double least_gbps_per_gpu = 50;  // the rate of AWS p4d, which is the lowest in platforms.yaml
  if (visible_gpus(node) == 0 || !detection.line_rate_gbps || detection.only_these) return;
  const GpuReference* gpu = references.find_gpu(node.cuda->devices.front().name);
  const auto gpus = static_cast<double>(visible_gpus(node));
  if (gpu == nullptr || !gpu->nvlink_gbs || *detection.line_rate_gbps >= least_gbps_per_gpu * gpus) return;
  findings.push_back({.id = "nic.few"_id,
                      .severity = Severity::warning,
                      .node = node.host,
                      .message = "the compute NICs carry " + format_figure(*detection.line_rate_gbps) + " Gb/s for " +
                                 counted(visible_gpus(node), "GPU") + " with " + gpu->link +
                                 ", which is far less than such nodes usually have"});
}

}  // namespace

bool has_gpu(const NodeFacts& node) {
  return !node.gpus.empty() || visible_gpus(node) != 0;
}

std::vector<Finding> find_missing_gpus(const std::vector<NodeFacts>& nodes, const GpuVendors& vendors) {
  require_one_gpu_vendor(nodes, vendors);
  std::vector<Finding> findings;
  for (const NodeFacts& node : nodes) {
    if (visible_gpus(node) != 0) continue;
    const std::string reason = node.cuda && !node.cuda->error.empty() ? ": " + node.cuda->error : "";
    if (node.gpus.empty()) {
      findings.push_back({.id = "gpu.absent"_id,
                          .node = node.host,
                          .message = "the check needs a GPU, but the node has none" + reason});
    } else {
      findings.push_back({.id = "gpu.driver"_id,
                          .node = node.host,
                          .message = "the node has " + counted(node.gpus.size(), "GPU") + ", but " +
                                     runtime_name(vendors.of(node).gpus.libraries) + " sees none" + reason});
    }
  }
  return findings;
}

std::vector<Finding> find_gpu_shortfalls(const std::vector<NodeFacts>& nodes, const Requirements& requirements,
                                         const GpuVendors& vendors, bool uses_gpus) {
  std::vector<Finding> findings;
  std::vector<NodeFacts> working;
  for (const NodeFacts& node : nodes) {
    if (uses_gpus && node.cuda && visible_gpus(node) == 0) continue;
    std::ranges::move(check_expected_gpus(node, requirements, vendors.of(node), uses_gpus),
                      std::back_inserter(findings));
    // Copy only what the comparison reads, because a large fleet's facts take much memory.
    if (uses_gpus && node.cuda) working.push_back({.host = node.host, .gpus = node.gpus, .cuda = node.cuda});
  }
  if (working.empty()) return findings;
  add_comparison(find_odd_gpu_counts(working), requirements.stated.gpus ? "gpu.count"_id : "", findings);
  return findings;
}

std::vector<Finding> find_nic_shortfalls(const std::vector<NodeFacts>& nodes, const Selection& selection) {
  const Requirements& requirements = *selection.choice.requirements;
  std::vector<Finding> findings;
  // An assumed line rate cannot reveal a lost NIC.
  const bool rates_known = std::ranges::count(selection.findings, rate_assumed_id, &Finding::id) == 0;
  bool stated = true;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const Expectation expect = expected_of(nodes[node], requirements, selection.plugin->description());
    // The expected card count cannot reveal a lost port, so rely on it only if the nodes have the same number of ports
    // on each card.
    const Detection& own = selection.on_nodes[node];
    const Detection& first = selection.on_nodes.front();
    const bool like_cards = own.nics.size() * first.cards.value_or(0) == first.nics.size() * own.cards.value_or(0);
    stated = stated && !own.only_these && ((expect.network_gbps && rates_known) || (expect.nics && like_cards));
    if (!expect.nics && !expect.network_gbps)
      warn_of_thin_network(nodes[node], selection.on_nodes[node], requirements.references, findings);
  }
  add_comparison(find_odd_nic_counts(nodes, selection.on_nodes), stated ? "nic.count"_id : "", findings);
  return findings;
}

}  // namespace fabricgate::plan
