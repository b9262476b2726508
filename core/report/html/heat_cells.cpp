// Fills the heat map's cells from the result of `run`, `localize` or `doctor`.
#include <cmath>
#include <set>

#include "fabricgate/text.hpp"
#include "report/html/heat_map.hpp"

namespace fabricgate::report::html {
namespace {

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 2];
}

void grade(Cell& cell, double value, double usual, const char* unit) {
  cell.detail = figure(value) + unit;
  if (usual <= 0) return;
  cell.share = whole_percent(value / usual);
  cell.text = percent(cell.share);
  cell.text.pop_back();
}

// A finding's device is a NIC unless it is a PCI address, which is how a GPU is named.
bool names_nic(const Finding& finding) {
  return finding.device && std::ranges::count(*finding.device, ':') < 2;
}

void flag_findings(const Result& result, std::optional<std::size_t> check, HeatMap& map) {
  for (const Finding& finding : result.findings) {
    if (finding.severity == Severity::info) continue;
    if (check && finding.check && static_cast<std::size_t>(*finding.check) != *check) continue;
    const std::string node = finding.node.value_or("");
    if (!map.rows.contains(node) && (!finding.node || (check && finding.check == std::nullopt))) continue;
    HeatRow& row = map.rows[node];
    if (names_nic(finding)) {
      Cell& cell = row.cells[finding.device.value_or("")];
      cell.flag = std::min(cell.flag.value_or(Severity::info), finding.severity);
      cell.detail += (cell.detail.empty() ? "" : ", ") + finding.id;
    } else if (finding.node && row.status != "error") {
      row.status = name_of(finding.severity);
    }
  }
}

// The columns are the NICs' names, or their positions if the nodes name their NICs differently.
void name_columns(HeatMap& map) {
  std::set<std::string> names;
  std::size_t widest = 0;
  for (const auto& [node, row] : map.rows) {
    for (const auto& [name, cell] : row.cells) names.insert(name);
    widest = std::max(widest, row.cells.size());
  }
  if (names.size() <= std::max<std::size_t>(2 * widest, 16)) {
    map.columns.assign(names.begin(), names.end());
    std::ranges::sort(map.columns, in_name_order);
    return;
  }
  for (std::size_t rail = 0; rail < widest; ++rail) map.columns.push_back("NIC " + std::to_string(rail));
  for (auto& [node, row] : map.rows) {
    std::vector<std::pair<std::string, Cell>> cells(row.cells.begin(), row.cells.end());
    std::ranges::sort(cells, in_name_order, &std::pair<std::string, Cell>::first);
    row.cells.clear();
    for (std::size_t rail = 0; rail < cells.size(); ++rail) {
      cells[rail].second.detail.insert(0, cells[rail].first + " ");
      row.cells[map.columns[rail]] = cells[rail].second;
    }
  }
  map.meaning += " The nodes name their NICs differently, so each node's NICs are shown in name order.";
}

std::optional<HeatMap> traffic_map(const Result& result, std::size_t index) {
  const CheckResult& check = result.checks[index];
  std::vector<double> loads;
  double least = 0;
  for (const NodeResult& node : check.nodes) {
    for (const NicTraffic& nic : node.traffic) {
      if (!nic.sent_bytes) continue;
      loads.push_back(static_cast<double>(*nic.sent_bytes) / 1e6);
      least = static_cast<double>(node.least_sent_bytes.value_or(0)) / 1e6 / static_cast<double>(node.traffic.size());
    }
  }
  if (loads.empty()) return std::nullopt;
  // If most NICs were idle, comparing them with their median would make them all look healthy.
  const bool idle = median_of(loads) <= least / 2;
  const double usual = idle ? least : median_of(loads);
  HeatMap map{check_title(result, index),
              "Each number is what a NIC sent during the run, in percent of " + figure(usual) + " MB, " +
                  (idle ? "an equal share of what the " + collective_words(check) + " had to send."
                        : "which is what the median NIC sent.") +
                  " It shows how the traffic was shared, not how fast a NIC is."};
  for (const NodeResult& node : check.nodes) {
    HeatRow& row = map.rows[node.name];
    for (const std::string& nic : node.nics) row.cells.try_emplace(nic);
    for (const NicTraffic& nic : node.traffic) {
      Cell& cell = row.cells[nic.name];
      if (nic.sent_bytes) grade(cell, static_cast<double>(*nic.sent_bytes) / 1e6, usual, " MB");
    }
  }
  flag_findings(result, index, map);
  name_columns(map);
  return map;
}

// Each cell gets its NIC's link rate. A NIC is shaded only if it is slower than most NICs of its model.
void add_link_rates(const std::vector<NodeInventory>& nodes, HeatMap& map) {
  struct Link {
    std::string model;
    std::optional<double> gbps;  // of all the device's ports
    std::string pcie;
  };
  std::map<std::pair<std::string, std::string>, Link> links;  // by node and device
  for (const NodeInventory& node : nodes) {
    map.rows.try_emplace(node.name);
    for (const NicInventory& nic : node.nics) {
      Link& link = links.try_emplace({node.name, nic.name}, Link{.model = nic.model, .pcie = nic.pcie}).first->second;
      if (nic.rate_gbps || !nic.usable) link.gbps = link.gbps.value_or(0) + nic.rate_gbps.value_or(0);
    }
  }
  std::map<std::string, std::vector<double>> rates_by_model;
  for (const auto& [place, link] : links) {
    if (link.gbps) rates_by_model[link.model].push_back(*link.gbps);
  }
  std::map<std::string, double> usual_by_model;
  for (const auto& [model, rates] : rates_by_model) usual_by_model[model] = median_of(rates);
  for (const auto& [place, link] : links) {
    Cell& cell = map.rows[place.first].cells[place.second];
    if (!link.gbps) continue;
    cell.text = figure(link.gbps);
    cell.detail = cell.text + " Gb/s" + (link.pcie.empty() ? "" : ", PCIe " + link.pcie);
    if (const double usual = usual_by_model[link.model]; *link.gbps < usual) cell.share = *link.gbps / usual;
  }
  map.meaning =
      "Each number is a NIC's link rate in Gb/s. Orange marks a finding, or a NIC that is slower than most of its "
      "model. No traffic was measured.";
}

// Draws a map of the findings, and of any link rates, for a result that has no traffic figures for single NICs.
HeatMap findings_map(const Document& document) {
  HeatMap map{"", "This result has no figures for single NICs. Only the findings are marked.", false};
  for (const CheckResult& check : document.result.checks) {
    for (const NodeResult& node : check.nodes) {
      for (const std::string& nic : node.nics) map.rows[node.name].cells.try_emplace(nic);
    }
  }
  if (const auto& readiness = document.readiness) {
    for (const NicSettings& nic : readiness->nics) map.rows[nic.node].cells.try_emplace(nic.device);
    if (!readiness->inventory.empty()) add_link_rates(readiness->inventory, map);
  }
  flag_findings(document.result, std::nullopt, map);
  name_columns(map);
  return map;
}

class SearchMap {
 public:
  explicit SearchMap(const Localization& search)
      : search_(search), healthy_(search.healthy.begin(), search.healthy.end()) {
    for (const std::string& node : search.healthy) map_.rows[node].status = "healthy";
    for (const std::string& node : search.undecided) map_.rows[node].status = "undecided";
    for (const FaultyNode& fault : search.faulty) map_.rows[fault.node].status = "faulty";
  }

  HeatMap read() {
    for (const TrialResult& trial : search_.trials) note(trial);
    for (const auto& [column, by_node] : best_) fill(column, by_node);
    for (const FaultyNode& fault : search_.faulty) add(fault);
    if (search_.soak) add(*search_.soak);
    std::set<std::string> used{"all rails"};
    for (const auto& [node, row] : map_.rows) {
      for (const auto& [column, cell] : row.cells) used.insert(column);
    }
    map_.columns.assign(used.begin(), used.end());
    std::ranges::sort(map_.columns, in_name_order);
    map_.meaning =
        "Each number is a node's best busbw, in percent of what healthy nodes reach in that kind of trial (" +
        figure(search_.typical_gbs) + " GB/s for a pair on all rails)" +
        (search_.soak ? ". The soak column shows the node's median instead." : ".") +
        " A trial with a suspect partner does not count against a healthy node. Single rails are tested only "
        "to locate a fault.";
    return map_;
  }

 private:
  static std::string rail_name(std::size_t rail) { return "rail " + std::to_string(rail); }

  void note(const TrialResult& trial) {
    if (trial.purpose == TrialPurpose::uplink || trial.purpose == TrialPurpose::together ||
        trial.purpose == TrialPurpose::soak)
      return;
    if (trial.check) return;  // the figures of another check are not comparable
    const std::string column = trial.purpose == TrialPurpose::alone ? "alone"
                               : trial.rail                         ? rail_name(*trial.rail)
                                                                    : "all rails";
    const bool all_healthy =
        std::ranges::all_of(trial.nodes, [&](const auto& node) { return healthy_.contains(node); });
    for (const std::string& node : trial.nodes) {
      if (healthy_.contains(node) && !all_healthy) continue;
      if (trial.ending == TrialOutcome::failed) best_[column].try_emplace(node);
      if (trial.busbw_gbs) best_[column][node] = std::max(best_[column][node], trial.busbw_gbs);
    }
  }

  void fill(const std::string& column, const std::map<std::string, std::optional<double>>& by_node) {
    std::vector<double> healthy_gbs;
    for (const auto& [node, gbs] : by_node) {
      if (gbs && healthy_.contains(node)) healthy_gbs.push_back(*gbs);
    }
    double usual = column == "all rails" ? search_.typical_gbs.value_or(0) : median_of(healthy_gbs);
    // If a switch slows a whole rail, that rail's median is slow too, so use the expected speed.
    for (const FaultySwitch& fault : search_.switches) {
      if (fault.rail && rail_name(*fault.rail) == column) usual = fault.expected_gbs.value_or(usual);
    }
    for (const auto& [node, gbs] : by_node) {
      Cell& cell = map_.rows[node].cells[column];
      if (gbs) grade(cell, *gbs, usual, " GB/s");
      if (!gbs) cell = {"fail", 0.0};
    }
  }

  void add(const FaultyNode& fault) {
    auto& cells = map_.rows[fault.node].cells;
    if (fault.busbw_gbs) grade(cells["all rails"], *fault.busbw_gbs, search_.typical_gbs.value_or(0), " GB/s");
    if (fault.alone_gbs) grade(cells["alone"], *fault.alone_gbs, fault.healthy_alone_gbs.value_or(0), " GB/s");
    if (fault.part == NodePart::inside) cells["alone"].flag = Severity::error;
    for (std::size_t index = 0; index < fault.rails.size(); ++index) {
      const RailResult& rail = fault.rails[index];
      Cell& cell = cells[rail_name(index)];
      if (rail.busbw_gbs) grade(cell, *rail.busbw_gbs, rail.healthy_gbs.value_or(0), " GB/s");
      if (rail.slow == true || rail.nic == fault.nic) cell.flag = Severity::error;
      cell.detail.insert(0, rail.nic + " ");
    }
  }

  void add(const Soak& soak) {
    for (const SoakedNode& node : soak.nodes) {
      Cell& cell = map_.rows[node.node].cells["soak"];
      if (node.median_gbs) grade(cell, *node.median_gbs, search_.typical_gbs.value_or(0), " GB/s");
      const bool unsteady = !node.lapses_at_seconds.empty() || (node.flaps && !node.flaps->empty());
      if (unsteady && !healthy_.contains(node.node)) cell.flag = Severity::warning;
    }
  }

  const Localization& search_;
  std::set<std::string> healthy_;
  std::map<std::string, std::map<std::string, std::optional<double>>>
      best_;  // by column and node; null if every trial failed
  HeatMap map_;
};

}  // namespace

bool in_name_order(const std::string& one, const std::string& other) {
  const auto padded = [](std::string_view name) {
    constexpr std::size_t width = 12;
    std::string key;
    for (std::size_t at = 0; at < name.size();) {
      const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
      if (digits != 0) key.append(width - std::min(digits, width), '0');
      key.append(name, at, std::max<std::size_t>(digits, 1));
      at += std::max<std::size_t>(digits, 1);
    }
    return key;
  };
  // Skip the letters that both names start with. Sorting a large fleet spends most of its time here.
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
  const std::size_t start = same == 0 ? 0 : one.find_last_not_of("0123456789", same - 1) + 1;
  return padded(std::string_view(one).substr(start)) < padded(std::string_view(other).substr(start));
}

std::vector<HeatMap> read_heat_maps(const Document& document) {
  constexpr std::size_t most = 3;
  if (document.audit || document.sweep) return {};
  if (const auto& search = document.localization) {
    if (search->dry_run) return {};
    return {SearchMap(*search).read()};
  }
  std::vector<HeatMap> maps;
  for (const std::size_t index : worst_first(document.result)) {
    if (maps.size() == most) break;
    if (auto map = traffic_map(document.result, index)) maps.push_back(std::move(*map));
  }
  if (maps.empty()) maps.push_back(findings_map(document));
  return maps;
}

}  // namespace fabricgate::report::html
