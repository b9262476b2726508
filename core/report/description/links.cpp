// What `watch` and `preflight` found.
#include <set>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

std::string links_up(const LinkHealth& health) {
  const auto up = std::ranges::count(health.links, true, &LinkStatus::up);
  return (up == std::ssize(health.links) ? "" : fmt::format("{} of ", up)) +
         counted(health.links.size(), (health.fabric ? *health.fabric + " " : "") + "link") + " up";
}

std::string what_passed(const Document& document) {
  const Result& result = document.result;
  Lines parts{document.link_health ? links_up(*document.link_health) : "no fault was found"};
  if (!result.checks.empty()) parts.push_back("all-reduce: " + headline(result));
  std::set<std::string> warnings;
  for (const Finding& finding : result.findings) {
    if (finding.id == "preflight.no-traffic"_id) parts.push_back(finding.message);
    if (finding.severity == Severity::warning) warnings.insert(finding.id);
  }
  if (!warnings.empty()) parts.push_back("warnings: " + join(warnings));
  const auto gap = std::ranges::find(result.findings, "link.not-checked"_id, &Finding::id);
  if (gap != result.findings.end()) parts.push_back(gap->message);
  return join(parts, "; ");
}

// The id and the device come first, because a scheduler may cut the line short.
std::string what_failed(const std::vector<Finding>& findings) {
  if (findings.empty()) return "nothing could be checked";
  const Finding& first = *std::ranges::min_element(findings, {}, &Finding::severity);
  std::set<std::string> devices;
  std::size_t others = 0;
  for (const Finding& finding : findings) {
    if (finding.id == first.id && finding.device) devices.insert(*finding.device);
    if (finding.severity == Severity::error && &finding != &first) ++others;
  }
  return first.id + (devices.empty() ? "" : " on " + fold_hosts({devices.begin(), devices.end()})) + ": " +
         first.message + (others == 0 ? "" : "; and " + counted(others, "more error"));
}

}  // namespace

std::string preflight_headline(const Document& document) {
  constexpr std::size_t longest = 180;
  const Result& result = document.result;
  std::string line = result.verdict == Verdict::pass ? what_passed(document) : what_failed(result.findings);
  if (line.size() <= longest) return line;
  return line.substr(0, line.rfind(' ', longest)) + " ...";
}

std::string links_headline(const Result& result, const LinkHealth& health) {
  return links_up(health) + "; " + count_findings(result);
}

Section describe_links(const LinkHealth& health) {
  Table table{.columns = {{"Link"}, {"State"}, {"Rate (Gb/s)", true}, {"PCIe"}, {"Cable"}, {"Counters that rose"}}};
  for (const LinkStatus& link : health.links) {
    Lines risen;
    for (const auto& [counter, steps] : link.risen) risen.push_back(fmt::format("{} +{}", counter, steps));
    table.add_row({link.label(), link.up ? "up" : "down", figure_or_dash(link.rate_gbps),
                   link.pcie_width ? fmt::format("x{}", *link.pcie_width) : "-",
                   link.cable && !link.cable->serial.empty() ? link.cable->serial : "-", join(risen)});
  }
  Block block{.kind = BlockKind::links};
  if (!health.node.empty()) block.fields.push_back({"Node", {health.node}});
  block.fields.push_back(
      {"Compared",
       {health.compared_seconds ? "with the reading of " + format_duration(*health.compared_seconds) + " before"
                                : "with no earlier reading"}});
  if (!table.rows.empty()) block.table = std::move(table);
  return {"links", "Links", {block}};
}

}  // namespace fabricgate::report
