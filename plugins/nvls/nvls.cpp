#include <set>

#include "diagnoses.hpp"
#include "fabricgate/images.hpp"
#include "fabricgate/interfaces.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/pci.hpp"
#include "fabricgate/plugin.hpp"
#include "fabricgate/text.hpp"
#include "samples.hpp"

namespace {

using namespace fabricgate;

constexpr const char* channel_pattern = "/dev/nvidia-caps-imex-channels/channel*";
constexpr const char* smi_command = "nvidia-smi-q";
constexpr const char* compute_domain =
    R"({"apiVersion":"resource.nvidia.com/v1beta1","kind":"ComputeDomain","metadata":{"name":"${NAME}"},)"
    R"("spec":{"numNodes":0,"channel":{"allocationMode":"Single","resourceClaimTemplate":{"name":"${TEMPLATE}"}}}})";

// One GPU's `Fabric` block in `nvidia-smi -q`.
struct GpuFabric {
  std::string gpu;
  std::string state;
  std::string status;
  std::string cluster;
  std::string clique;
  std::vector<std::string> health_problems;  // the lines under `Health` that report a problem

  bool in_cluster() const { return cluster != "N/A" && cluster.find_first_not_of("0-") != std::string::npos; }
  bool ready() const { return in_cluster() && state == "Completed" && (status.empty() || status == "Success"); }
};

bool is_health_problem(const std::string& key, const std::string& value) {
  if (key == "Bandwidth") return value == "Degraded";
  if (key == "Summary") return value == "Unhealthy" || value == "Limited Capacity";
  return key == "Route Unhealthy" && value == "True";
}

std::vector<GpuFabric> parse_fabrics(std::string_view output) {
  std::vector<GpuFabric> fabrics;
  std::string gpu = "a GPU";
  bool in_block = false;
  std::size_t block_indent = 0;
  while (!output.empty()) {
    const std::string_view line = output.substr(0, output.find('\n'));
    output.remove_prefix(std::min(line.size() + 1, output.size()));
    const std::size_t indent = line.find_first_not_of(" \t");
    if (indent <= block_indent) in_block = false;
    if (line.starts_with("GPU ")) gpu = trim(line);
    if (trim(line) == "Fabric") {
      in_block = true;
      block_indent = indent;
      fabrics.push_back({.gpu = gpu});
    } else if (const auto pair = split(line, ":"); in_block && pair.size() == 2) {
      if (pair[0] == "State") fabrics.back().state = pair[1];
      if (pair[0] == "Status") fabrics.back().status = pair[1];
      if (matches("Cluster*UUID", pair[0])) fabrics.back().cluster = pair[1];
      if (matches("Clique*Id", pair[0])) fabrics.back().clique = pair[1];
      if (is_health_problem(pair[0], pair[1])) fabrics.back().health_problems.push_back(pair[0] + ": " + pair[1]);
    }
  }
  return fabrics;
}

// NVSwitches on the host's own PCI bus join only that host's GPUs.
bool has_own_switches(const NodeFacts& node) {
  return std::ranges::any_of(node.pci, [](const PciDevice& device) {
    return device.vendor == pci::nvidia && pci::kind_of(device) == pci::other_bridge;
  });
}

void read_domain(const NodeFacts& node, const std::vector<GpuFabric>& fabrics, Detection& detection) {
  std::set<std::string> domains;
  for (const GpuFabric& fabric : fabrics) {
    if (!fabric.health_problems.empty()) {
      detection.findings.push_back(node_finding(node, "", "nvlink.degraded",
                                                "the driver reports the NVLink of " + fabric.gpu + " as degraded (" +
                                                    join(fabric.health_problems, "; ") + ")"));
    }
    if (fabric.ready()) {
      domains.insert(fabric.cluster + "." + fabric.clique);
      continue;
    }
    detection.findings.push_back(node_finding(
        node, "", "nvlink.not-ready",
        fabric.gpu + " has not joined the NVLink fabric: its state is " + fabric.state + ", status " + fabric.status));
  }
  if (!domains.empty()) detection.domain = *domains.begin();
  if (domains.size() > 1) {
    detection.findings.push_back(node_finding(node, "", "nvlink.split-clique",
                                              "the node's GPUs are in different NVLink cliques: " + join(domains)));
  }
}

Assessment assessment_of(Proof proof, std::string reason, std::string remedy, std::vector<Quote> quotes = {}) {
  return {.proof = proof, .reason = std::move(reason), .remedy = std::move(remedy), .quotes = std::move(quotes)};
}

// A symmetric kernel with MC in its name uses multicast. NVLS_TREE does not count: it crosses the network.
bool is_nvls(const std::string& algorithm) {
  return algorithm == "NVLS" || contains(algorithm, "MC");
}

// Sends and receives have no algorithm, and NCCL offers NVLS for an all-gather or a reduce-scatter only in small
// cliques. So only an all-reduce must use it, and the others prove NVLink alone.
bool needs_nvls(const Evidence& evidence) {
  return evidence.collective.empty() || evidence.collective == "all_reduce";
}

// Finds an MNNVL route between hosts. The label alone is not enough, because NCCL also uses it within a host.
const Route* link_between_hosts(const Evidence& evidence) {
  const auto found = std::ranges::find_if(evidence.routes, [](const Route& route) {
    return route.network == "MNNVL" && route.span == Span::between_hosts;
  });
  return found == evidence.routes.end() ? nullptr : &*found;
}

// NVLS logs no connections. But if NCCL counts several hosts as one node, NVLink must have joined them.
bool joined_hosts(const Evidence& evidence) {
  const bool multi_node =
      std::ranges::any_of(evidence.cliques, [](const Clique& one) { return one.multi_node == true; });
  return link_between_hosts(evidence) != nullptr || (evidence.hosts > 1 && evidence.nccl_nodes == 1 && multi_node);
}

bool differ(const Clique& one, const Clique& other) {
  const auto conflict = [](const auto& left, const auto& right) {
    return !left.empty() && !right.empty() && left != right;
  };
  return conflict(one.fabric_uuid, other.fabric_uuid) || conflict(one.id, other.id);
}

std::optional<Assessment> disprove_nvlink(const Evidence& evidence) {
  const std::string one_clique = "Run on the nodes of one NVLink clique, each with an IMEX channel.";
  for (const Route& route : evidence.routes) {
    if (route.transport != "NET" && route.transport != "COLLNET") continue;
    return assessment_of(Proof::disproven,
                         "the network " + route.network + " carried " + counted(route.connections, "connection"),
                         one_clique, route.quotes);
  }
  if (evidence.hosts.value_or(0) < 2) return std::nullopt;
  for (const Clique& clique : evidence.cliques) {
    if (clique.multi_node == false) {
      return assessment_of(Proof::disproven, "multi-node NVLink was off on " + counted(clique.ranks.size(), "rank"),
                           "Check that nvidia-imex is running, and that NCCL_MNNVL_ENABLE is not 0.", clique.quotes);
    }
    if (differ(clique, evidence.cliques.front()) || (clique.size && clique.size < evidence.ranks)) {
      return assessment_of(Proof::disproven, "the ranks are not all in one NVLink clique", one_clique, clique.quotes);
    }
  }
  if (evidence.nccl_nodes > 1) {
    return assessment_of(Proof::disproven, "NCCL saw " + counted(*evidence.nccl_nodes, "separate NVLink domain"),
                         one_clique);
  }
  return std::nullopt;
}

std::optional<Assessment> disprove_nvls(const Evidence& evidence) {
  if (evidence.nvls_channels == 0) {
    return assessment_of(Proof::disproven, "NCCL set up no NVLS channel",
                         "Check that NCCL_NVLS_ENABLE is not 0, and that the fabric manager allows multicast.");
  }
  if (!evidence.algorithms.empty() && std::ranges::none_of(evidence.algorithms, is_nvls)) {
    return assessment_of(Proof::disproven,
                         "NCCL chose " + join(evidence.algorithms) + " instead of NVLS at the gated size",
                         "Set NCCL_ALGO=NVLS. Before 2.24.3, NCCL silently falls back to Ring if NVLS cannot run.",
                         evidence.algorithm_quotes);
  }
  return std::nullopt;
}

std::optional<Assessment> find_missing_evidence(const Evidence& evidence) {
  const std::string log_more =
      "Give every rank's log, from NCCL 2.21.5 or newer, with INIT, NET and TUNING in NCCL_DEBUG_SUBSYS.";
  if (evidence.hosts == 1) {
    return assessment_of(Proof::unproven, "the run had one host, so it did not test NVLink between hosts",
                         "Run on two or more nodes of one NVLink clique.");
  }
  std::set<int> members;
  for (const Clique& clique : evidence.cliques) {
    if (clique.multi_node == true && clique.size == evidence.ranks)
      members.insert(clique.ranks.begin(), clique.ranks.end());
  }
  if (!evidence.ranks || std::ssize(members) < *evidence.ranks) {
    return assessment_of(Proof::unproven, "not every rank shows that it is in one multi-node NVLink clique", log_more);
  }
  if (!joined_hosts(evidence))
    return assessment_of(Proof::unproven, "nothing shows that NVLink joined two hosts", log_more);
  if (!needs_nvls(evidence)) return std::nullopt;
  if (evidence.algorithms.empty()) {
    return assessment_of(Proof::unproven, "the log does not show the algorithm at the gated size", log_more);
  }
  if (!std::ranges::all_of(evidence.algorithms, is_nvls)) {
    return assessment_of(Proof::unproven,
                         "NCCL used several algorithms at the gated size: " + join(evidence.algorithms),
                         "Set NCCL_ALGO=NVLS.", evidence.algorithm_quotes);
  }
  return std::nullopt;
}

Assessment proven(const Evidence& evidence) {
  std::vector<Quote> quotes = evidence.algorithm_quotes;
  for (const Clique& clique : evidence.cliques) quotes.insert(quotes.end(), clique.quotes.begin(), clique.quotes.end());
  if (const Route* link = link_between_hosts(evidence))
    quotes.insert(quotes.end(), link->quotes.begin(), link->quotes.end());
  const std::string reason = "one NVLink clique joined the hosts";
  return assessment_of(Proof::proven, needs_nvls(evidence) ? reason + ", and NVLS ran at the gated size" : reason, "",
                       quotes);
}

struct Nvls {
  static Description describe() {
    return {.name = "nvls",
            .class_ = "nvlink",
            .summary = "multi-node NVLink, with reduction in the switches (NVLS)",
            .detection = "GPUs with an IMEX channel, in an NVLink cluster whose UUID is not zero",
            .resources = {{.kind = ResourceKind::domain,
                           .name = "imex-channel",
                           .manifest = compute_domain,
                           .node_label = "nvidia.com/gpu.clique"}},
            .env = {{"NCCL_CUMEM_ENABLE", "1"}},
            // Network plugins are turned off: no traffic should cross the network, and some of them disable NVLS.
            // NCCL_NVLS_ENABLE is 2, because with 1 NCCL skips its test for multicast and would not report it missing.
            .pin_env = {{"NCCL_MNNVL_ENABLE", "1"},
                        {"NCCL_NVLS_ENABLE", "2"},
                        {"NCCL_ALGO", "NVLS"},
                        {"NCCL_NET", "Socket"},
                        {"NCCL_NET_PLUGIN", "none"}},
            .image = ngc_image(),
            .expected_banners = {"MNNVL 1 cliqueId"},
            .forbidden_banners = {"NVLS multicast support is not available", "Proceeding without NVLS support"},
            .carriers = {{.network = "MNNVL"}},
            .probes = {.files = {channel_pattern}, .commands = {{smi_command, {"nvidia-smi", "-q"}}}},
            .diagnoses = nvls_diagnoses()};
  }

  static Detection detect(const DetectRequest& request) {
    const NodeFacts& node = request.node;
    if (node.gpus.empty()) return {.reason = "the node has no GPU"};
    const auto output = node.commands.find(smi_command);
    const bool asked = output != node.commands.end();
    const auto fabrics = asked ? parse_fabrics(output->second) : std::vector<GpuFabric>();
    if (asked && std::ranges::none_of(fabrics, &GpuFabric::in_cluster)) {
      return {.reason = "no GPU is in a multi-node NVLink cluster: nvidia-smi shows no cluster UUID"};
    }
    if (!asked && has_own_switches(node)) return {.reason = "the node's NVSwitches connect only its own GPUs"};

    std::vector<std::string> channels;
    bool writable = false;
    for (const auto& [path, file] : node.files) {
      if (!matches(channel_pattern, path)) continue;
      channels.push_back(path);
      writable = writable || file.writable;
    }
    if (channels.empty()) {
      return {.reason = std::string(asked ? "the GPUs are in an NVLink cluster, but there is " : "") +
                        "no IMEX channel in /dev/nvidia-caps-imex-channels"};
    }

    Detection detection{.found = true, .reason = counted(node.gpus.size(), "GPU") + " with an IMEX channel"};
    read_domain(node, fabrics, detection);
    detection.reason += detection.domain.empty() ? "; their clique is unknown" : ", in clique " + detection.domain;
    if (!writable) {
      detection.findings.push_back(
          node_finding(node, "", "imex.channel-denied", "this user has no permission to write to " + channels.front()));
    }
    return detection;
  }

  static Workload workload(const WorkloadRequest& request) { return {bootstrap_env(request)}; }

  static Assessment assess(const Evidence& evidence) {
    std::optional<Assessment> shortfall = disprove_nvlink(evidence);
    if (!shortfall && needs_nvls(evidence)) shortfall = disprove_nvls(evidence);
    if (!shortfall) shortfall = find_missing_evidence(evidence);
    Assessment assessment = shortfall ? *shortfall : proven(evidence);
    assessment.carried = joined_hosts(evidence);
    return assessment;
  }

  static Samples samples() { return nvls_samples(); }
};

}  // namespace

FABRICGATE_PLUGIN(Nvls)
