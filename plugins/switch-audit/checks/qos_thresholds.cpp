#include "qos_settings.hpp"

namespace switch_audit {
namespace {

using std::to_string;

// What is wrong with the WRED profile, or an empty string if nothing is.
std::string threshold_problem(const WredProfile& profile) {
  for (const auto& [colour, threshold] : profile.colours) {
    const auto& [least, most, probability] = threshold;
    if (least && most && *least > *most) {
      return "a " + colour + " minimum threshold of " + to_string(*least) + " bytes, above its maximum of " +
             to_string(*most);
    }
    if (most == 0U) return "a " + colour + " maximum threshold of 0, which every packet exceeds";
    if (probability && (*probability > 100 || *probability < 0))
      return "a " + colour + " probability of " + to_string(*probability) + "%";
    if (profile.ecn && colour == "green" && probability == 0)
      return "a green probability of 0%, so it marks no packets between its thresholds";
  }
  return {};
}

std::string threshold_text(const Threshold& threshold) {
  const auto number = [](const auto& value) { return value ? to_string(*value) : "the default"; };
  return number(threshold.min_bytes) + " to " + number(threshold.max_bytes) + " bytes" +
         (threshold.probability ? " at " + to_string(*threshold.probability) + "%" : "");
}

std::string thresholds_text(const WredProfile& profile) {
  const auto green = profile.colours.find("green");
  const Threshold usual = green == profile.colours.end() ? Threshold{} : green->second;
  std::string text = "ECN thresholds of " + threshold_text(usual);
  for (const auto& [colour, threshold] : profile.colours) {
    if (threshold != usual) text += " (" + colour + ": " + threshold_text(threshold) + ")";
  }
  return text;
}

}  // namespace

void check_thresholds(const SwitchConfig& config, const std::vector<FabricPort>& ports, Report& report) {
  std::map<std::string, std::vector<End>> users;
  for (const FabricPort& place : ports) {
    for (const auto& [queue, name] : place.port.wred) users[name].push_back(place.end);
  }
  std::map<std::string, std::string> valid;
  for (const auto& [name, profile] : config.wred_profiles) {
    if (profile.unknown_units) {
      report.not_checked("ECN thresholds", "the thresholds are not given in bytes", config.name);
    } else {
      report.checked("ECN thresholds");
    }
    const std::string problem = threshold_problem(profile);
    if (problem.empty()) {
      if (profile.ecn && !profile.unknown_units) valid[name] = thresholds_text(profile);
      continue;
    }
    report.add({"qos.ecn-thresholds", "WRED profile " + name + " has " + problem},
               users.contains(name) ? users[name] : std::vector<End>{{config.name, ""}});
  }
  std::map<std::pair<std::optional<double>, int>, PortSettings> alike;  // by speed and queue
  for (const FabricPort& place : ports) {
    for (const auto& [queue, name] : place.port.wred) {
      if (const auto text = valid.find(name); text != valid.end())
        alike[{place.port.gbps, queue}].emplace_back(place.end, PortSetting{text->second});
    }
  }
  const Rule rule{"qos.ecn", "Give ports of the same speed the same WRED profile.",
                  "this switch's other ports of the same speed"};
  for (const auto& [kind, settings] : alike) PeerComparison(settings).report_differences(rule, report);
}

}  // namespace switch_audit
