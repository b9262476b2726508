#include <limits>
#include <set>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

using FindingGroup = std::vector<const Finding*>;

// Nodes with the same devices are listed together, as in "leaf[1-2]: swp1; spine1".
void add_places(const FindingGroup& group, FoldedFinding& entry) {
  std::map<std::string, std::set<std::string>> devices_by_node;
  for (const Finding* finding : group) {
    for (const Spot& spot : finding->places) {
      auto& devices = devices_by_node[spot.node];
      if (spot.device) devices.insert(*spot.device);
    }
  }
  std::map<Lines, Lines> nodes_by_devices;
  for (const auto& [node, devices] : devices_by_node) {
    nodes_by_devices[Lines(devices.begin(), devices.end())].push_back(node);
    entry.place_nodes.push_back(node);
  }
  std::set<std::string> places;
  for (const auto& [devices, nodes] : nodes_by_devices)
    places.insert(fold_hosts(nodes, max_hosts) + (devices.empty() ? "" : ": " + fold_hosts(devices, max_hosts)));
  entry.places = join(places, "; ");
}

Field evidence_of(const FindingGroup& group, const Detail& detail) {
  Field field{.label = "Evidence", .style = FieldStyle::quoted};
  std::size_t count = 0;
  for (const Finding* finding : group) {
    for (const Quote& quote : finding->evidence) {
      if (++count <= detail.lines_of_evidence) field.lines.push_back(quote_line(quote));
    }
  }
  if (detail.extended && count > field.lines.size())
    field.lines.push_back("and " + counted(count - field.lines.size(), "more line"));
  return field;
}

Field consequences_of(const FindingGroup& group, const Detail& detail) {
  Field field{.label = "Then"};
  std::set<std::string> seen;
  for (const Finding* finding : group) {
    for (const std::string& line : finding->consequences) {
      if (seen.insert(line).second && seen.size() <= detail.lines_of_evidence) field.lines.push_back(line);
    }
  }
  if (seen.size() > field.lines.size())
    field.lines.push_back(counted(seen.size() - field.lines.size(), "more symptom"));
  return field;
}

FoldedFinding fold_group(FindingGroup group, std::size_t check_count, const Detail& detail) {
  const Finding& first = *group.front();
  FoldedFinding entry{.severity = first.severity,
                      .id = first.id,
                      .device = first.device,
                      .message = first.message,
                      .count = group.size()};
  std::set<std::string> nodes;
  std::set<int> checks;
  for (const Finding* finding : group) {
    if (finding->node) nodes.insert(*finding->node);
    if (finding->check && *finding->check < std::numeric_limits<int>::max()) checks.insert(*finding->check + 1);
  }
  entry.nodes.assign(nodes.begin(), nodes.end());
  if (check_count > 1 && !checks.empty()) entry.checks = "check " + fold_numbers({checks.begin(), checks.end()});
  if (detail.extended) {
    add_places(group, entry);
    if (!entry.places.empty()) entry.details.push_back({"Places", {entry.places}});
  } else {
    group.resize(1);  // show only the first finding's evidence
  }
  entry.details.push_back(evidence_of(group, detail));
  entry.details.push_back(consequences_of(group, detail));
  if (!first.remedy.empty()) entry.details.push_back({"Next", {first.remedy}});
  std::erase_if(entry.details, [](const Field& field) { return field.lines.empty(); });
  return entry;
}

}  // namespace

std::string quote_line(const Quote& quote) {
  return quote.file + (quote.line == 0 ? "" : ":" + std::to_string(quote.line)) + ": " + quote.text;
}

std::vector<FoldedFinding> fold_findings(const std::vector<Finding>& findings, std::size_t check_count,
                                         const Detail& detail) {
  using Key = std::tuple<std::string, Severity, std::optional<std::string>, std::string, std::string>;
  std::map<Key, std::size_t> index_by_key;
  std::vector<FindingGroup> groups;
  for (const Finding& finding : findings) {
    // A report that is not extended also merges findings with different remedies, and shows the first remedy.
    const Key key{finding.id, finding.severity, finding.device, finding.message, detail.extended ? finding.remedy : ""};
    const auto [found, is_new] = index_by_key.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].push_back(&finding);
  }
  std::vector<FoldedFinding> entries;
  entries.reserve(groups.size());
  for (FindingGroup& group : groups) entries.push_back(fold_group(std::move(group), check_count, detail));
  return entries;
}

}  // namespace fabricgate::report
