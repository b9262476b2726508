#include "plan/readiness.hpp"

#include <utility>

#include "fabricgate/text.hpp"

namespace fabricgate {
namespace {

std::size_t visible_gpus(const NodeFacts& node) {
  return node.cuda ? node.cuda->devices.size() : 0;
}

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
    finding.message = "it has " + counted(counts[node], noun) + ", against " + std::to_string(usual) + " on " +
                      counted(sharers, "other node");
    findings.push_back(finding);
  }
  return findings;
}

}  // namespace

bool has_gpu(const NodeFacts& node) {
  return !node.gpus.empty() || visible_gpus(node) != 0;
}

std::vector<Finding> find_missing_gpus(const std::vector<NodeFacts>& nodes) {
  std::vector<Finding> findings;
  for (const NodeFacts& node : nodes) {
    if (visible_gpus(node) != 0) continue;
    const std::string reason = node.cuda && !node.cuda->error.empty() ? ": " + node.cuda->error : "";
    if (node.gpus.empty()) {
      findings.push_back(
          {.id = "gpu.absent",
           .node = node.host,
           .message = "the check needs a GPU, and there is none" + reason,
           .remedy = "Run it on GPU nodes. To test a network with no GPU, use --check host-all-reduce-bw."});
    } else {
      findings.push_back(
          {.id = "gpu.driver",
           .node = node.host,
           .message = "the node has " + counted(node.gpus.size(), "GPU") + ", and CUDA offers none" + reason,
           .remedy = "Check the driver with nvidia-smi, and that the job or container was given the GPUs."});
    }
  }
  return findings;
}

std::vector<Finding> find_odd_gpu_counts(const std::vector<NodeFacts>& nodes) {
  std::vector<std::size_t> counts(nodes.size());
  std::ranges::transform(nodes, counts.begin(), visible_gpus);
  auto findings =
      find_odd_counts(nodes, counts, "GPU",
                      {.id = "gpu.count", .remedy = "Compare nvidia-smi on the nodes, or test unlike nodes apart."});
  for (const NodeFacts& node : nodes) {
    if (visible_gpus(node) >= node.gpus.size() || std::ranges::count(findings, node.host, &Finding::node) != 0)
      continue;
    findings.push_back({.id = "gpu.hidden",
                        .severity = Severity::warning,
                        .node = node.host,
                        .message = "CUDA offers " + std::to_string(visible_gpus(node)) + " of its " +
                                   counted(node.gpus.size(), "GPU") + ", so the others were not tested",
                        .remedy = "Check CUDA_VISIBLE_DEVICES, the job's GPU request, and nvidia-smi."});
  }
  return findings;
}

std::vector<Finding> find_odd_nic_counts(const std::vector<NodeFacts>& nodes,
                                         const std::vector<Detection>& detections) {
  std::vector<std::size_t> counts(nodes.size());
  std::ranges::transform(detections, counts.begin(), [](const Detection& detection) { return detection.nics.size(); });
  const std::string remedy = "Compare lspci on the nodes, or name the NICs to use with --nics.";
  // Where a NIC is lost, storage NICs may be taken in its place, so the counts alone would mislead.
  std::vector<Finding> findings;
  const auto unserved = [](const Detection& detection) { return detection.gpus_without_nic.size(); };
  const auto best = static_cast<std::size_t>(std::ranges::min_element(detections, {}, unserved) - detections.begin());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].gpus.size() != nodes[best].gpus.size() || unserved(detections[node]) == unserved(detections[best]))
      continue;
    findings.push_back({.id = "nic.missing",
                        .node = nodes[node].host,
                        .message = "there is no compute NIC beside GPU " + join(detections[node].gpus_without_nic) +
                                   ", where other nodes have one",
                        .remedy = remedy});
  }
  if (!findings.empty()) return findings;
  findings = find_odd_counts(nodes, counts, "compute NIC", {.id = "nic.count", .remedy = remedy});
  // With no majority, the fault may as well be a NIC too many on the others.
  for (Finding& finding : findings) {
    if (2 * findings.size() >= nodes.size())
      finding.message = "on " + *std::exchange(finding.node, {}) + ", " + finding.message;
  }
  return findings;
}

}  // namespace fabricgate
