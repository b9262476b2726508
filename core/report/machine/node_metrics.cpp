#include "report/machine/node_metrics.hpp"

#include "report/machine/test_cases.hpp"

namespace fabricgate::report {
namespace {

constexpr Metric node_findings{"node_findings", "Findings of each severity that name the node."};
constexpr Metric nic_findings{"nic_findings", "Findings with this id that name the NIC, or another device."};
constexpr Metric nic_used{"nic_used", "Always 1. The check used this NIC."};
constexpr Metric nic_sent{"nic_sent_bytes", "What the NIC sent during the check."};
constexpr Metric nic_rise{"nic_increase", "How far the counter rose in the test, or since the last reading."};
constexpr Metric node_pair{"localize_node_busbw_bytes_per_second", "Bus bandwidth of the node's best pair."};
constexpr Metric nic_pair{"localize_nic_busbw_bytes_per_second", "Bus bandwidth of a faulty node's NIC by itself."};
constexpr Metric nic_faulty{"localize_nic_faulty",
                            "1 for a NIC of a faulty node that is to blame, and 0 if it is not."};
constexpr Metric link_info{"link_info", "Always 1. The labels identify the link and its cable."};
constexpr Metric link_up{"link_up", "1 if the link is up."};
constexpr Metric link_rate{"link_rate_bytes_per_second", "The rate that the link trained to."};
constexpr Metric link_width{"link_pcie_lanes", "The width of the card's PCIe link."};
constexpr Metric link_events{"link_events_total", "Flaps, errors, drops, retransmissions and pauses seen on the link."};
constexpr Metric link_saturated{"link_saturated", "1 for a counter that has stopped at its maximum."};
constexpr Metric link_ber{"link_bit_error_ratio", "The bit error rate since the figures were last cleared."};
constexpr Metric link_fec{"link_fec_codewords", "Codewords in which FEC corrected this many errors."};
constexpr Metric sensor_value{"link_sensor", "A reading of the cable's module, in the unit that the label gives."};
constexpr Metric sensor_limit{"link_sensor_limit", "The module's own limit for the reading."};

std::string nic_labels(const std::string& node, const std::string& nic) {
  return label("node", node) + label("nic", nic);
}

void add_node(Exposition& metrics, const std::string& node) {
  for (const std::string_view word : spellings(Severity()))
    metrics.set(node_findings, label("node", node) + label("severity", word), 0);
}

void add_rises(Exposition& metrics, const std::string& labels, const std::map<std::string, std::uint64_t>& risen) {
  for (const auto& [counter, steps] : risen) metrics.set(nic_rise, labels + label("counter", counter), steps);
}

void add_traffic(Exposition& metrics, const Result& result) {
  const std::vector<std::string> names = unique_check_names(result);
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string check = label("check", names[index]);
    for (const NodeResult& node : result.checks[index].nodes) {
      add_node(metrics, node.name);
      for (const std::string& nic : node.nics) metrics.set(nic_used, check + nic_labels(node.name, nic), 1);
      for (const NicTraffic& nic : node.traffic) {
        metrics.set(nic_sent, check + nic_labels(node.name, nic.name), nic.sent_bytes);
        add_rises(metrics, check + nic_labels(node.name, nic.name), nic.risen);
      }
    }
  }
}

void add_search(Exposition& metrics, const Localization& search) {
  for (const std::string& node : search.healthy) add_node(metrics, node);
  for (const std::string& node : search.undecided) add_node(metrics, node);
  std::map<std::string, double> best_gbs;
  for (const TrialResult& trial : search.trials) {
    if (trial.purpose != TrialPurpose::node || !trial.busbw_gbs || trial.check) continue;
    for (const std::string& node : trial.nodes) best_gbs[node] = std::max(best_gbs[node], *trial.busbw_gbs);
  }
  for (const auto& [node, gbs] : best_gbs) metrics.set(node_pair, label("node", node), bytes_per_second(gbs));
  for (const FaultyNode& fault : search.faulty) {
    add_node(metrics, fault.node);
    for (const RailResult& rail : fault.rails) {
      const std::string labels = nic_labels(fault.node, rail.nic);
      metrics.set(nic_pair, labels, bytes_per_second(rail.busbw_gbs));
      metrics.set(nic_faulty, labels, rail.slow);
      add_rises(metrics, labels, rail.counters);
    }
    if (fault.nic) metrics.set(nic_faulty, nic_labels(fault.node, *fault.nic), 1);
  }
}

void add_cable(Exposition& metrics, const std::string& labels, const CableStatus& cable) {
  for (const auto& [stage, ber] : cable.ber) metrics.set(link_ber, labels + label("stage", stage), ber);
  for (const auto& [bin, count] : cable.fec_bins) metrics.set(link_fec, labels + label("errors", bin), count);
  for (const CableSensor& sensor : cable.sensors) {
    const std::string own = labels + label("sensor", sensor.name) + label("unit", sensor.unit);
    for (std::size_t lane = 0; lane < sensor.values.size(); ++lane)
      metrics.set(sensor_value, own + label("lane", std::to_string(lane)), sensor.values[lane]);
    metrics.set(sensor_limit, own + label("side", "low"), sensor.low);
    metrics.set(sensor_limit, own + label("side", "high"), sensor.high);
  }
}

void add_links(Exposition& metrics, const LinkHealth& health) {
  add_node(metrics, health.node);
  for (const LinkStatus& link : health.links) {
    const std::string labels = nic_labels(health.node, link.nic) + label("link", link.label());
    metrics.set(link_info,
                labels + label("fabric", health.fabric.value_or("")) + label("interface", link.interface) +
                    label("pci", link.pci) + label("cable", link.cable ? link.cable->serial : ""),
                1);
    metrics.set(link_up, labels, link.up);
    if (link.rate_gbps) metrics.set(link_rate, labels, bytes_per_second(*link.rate_gbps / 8));
    metrics.set(link_width, labels, link.pcie_width);
    for (const auto& [kind, total] : link.totals) metrics.set(link_events, labels + label("kind", kind), total);
    for (const std::string& counter : link.saturated)
      metrics.set(link_saturated, labels + label("counter", counter), 1);
    add_rises(metrics, labels, link.risen);
    if (link.cable) add_cable(metrics, labels, *link.cable);
  }
}

}  // namespace

void add_node_metrics(Exposition& metrics, const Document& document) {
  // The one check of a search is only a sample pair.
  if (document.localization) {
    add_search(metrics, *document.localization);
  } else {
    add_traffic(metrics, document.result);
  }
  if (document.readiness) {
    for (const NodeInventory& node : document.readiness->inventory) add_node(metrics, node.name);
  }
  if (document.link_health) add_links(metrics, *document.link_health);
  for (const Finding& finding : document.result.findings) {
    const std::string severity = label("severity", name_of(finding.severity));
    const std::string node = finding.node.value_or("");
    if (finding.node) metrics.count(node_findings, label("node", node) + severity);
    if (finding.device)
      metrics.count(nic_findings, nic_labels(node, *finding.device) + label("id", finding.id) + severity);
  }
}

}  // namespace fabricgate::report
