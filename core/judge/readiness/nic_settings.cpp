// Finds NICs whose settings differ from those of most other NICs. The fabric's plugin supplies the settings.
#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/readiness/checks.hpp"

namespace fabricgate::judge::doctor {
namespace {

using NicsByValue = std::map<std::string, std::vector<const NicSettings*>>;

Finding tie(const std::string& setting, const NicsByValue& nics_by_value) {
  std::vector<std::string> parts;
  for (const auto& [value, nics] : nics_by_value) {
    std::set<std::string> hosts;
    std::set<std::string> devices;
    for (const NicSettings* nic : nics) {
      hosts.insert(nic->node);
      devices.insert(nic->device);
    }
    hosts.erase("");
    parts.push_back(fmt::format("{} on {}{}", value, fold_hosts({devices.begin(), devices.end()}),
                                hosts.empty() ? "" : " of " + fold_hosts({hosts.begin(), hosts.end()})));
  }
  return {.id = "nic.setting"_id, .message = setting + " differs, with no majority: " + join(parts, "; ")};
}

}  // namespace

void compare_nic_settings(ReadinessReport& report) {
  // Skip NICs that already have a warning or an error. Comparing them would report the same fault twice, or would blame
  // the healthy NICs if the majority is wrong.
  std::set<std::pair<std::string, std::string>> already_reported;
  std::set<std::string> reported_ids;
  for (const Finding& finding : report.findings()) {
    reported_ids.insert(finding.id);
    if (finding.device && finding.severity != Severity::info)
      already_reported.emplace(finding.node.value_or(""), *finding.device);
  }
  std::map<std::string, NicsByValue> by_setting;
  for (const NicSettings& nic : report.nics) {
    if (already_reported.contains({nic.node, nic.device})) continue;
    for (const auto& [setting, value] : nic.settings) by_setting[setting][value].push_back(&nic);
  }
  for (const auto& [setting, nics_by_value] : by_setting) {
    if (reported_ids.contains("nodes." + setting)) continue;  // compare_nodes already reported it
    std::size_t all = 0;
    for (const auto& [value, nics] : nics_by_value) all += nics.size();
    const auto& [usual, sharers] =
        *std::ranges::max_element(nics_by_value, {}, [](const auto& entry) { return entry.second.size(); });
    if (2 * sharers.size() <= all) {
      report.add(tie(setting, nics_by_value));
      continue;
    }
    for (const auto& [value, nics] : nics_by_value) {
      if (value == usual) continue;
      for (const NicSettings* nic : nics) {
        report.add({.id = "nic.setting"_id,
                    .node = nic->node.empty() ? std::nullopt : std::optional(nic->node),
                    .device = nic->device,
                    .message = fmt::format("{} is {}, but it is {} on {} of {} NICs", setting, value, usual,
                                           sharers.size(), all)});
      }
    }
  }
}

}  // namespace fabricgate::judge::doctor
