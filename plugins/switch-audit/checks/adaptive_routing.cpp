#include "lossless.hpp"
#include "peers.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

std::string state_text(bool on) {
  return on ? "on" : "off";
}

std::string expected_by(const Profile& profile) {
  return profile.adaptive_routing ? "the profile has" : "most switches have";
}

void check_manual_qos(const SwitchConfig& config, Report& report) {
  // config_db also holds the QoS that adaptive routing loaded, so only CLI commands show what was set by hand.
  if (config.ar_saved != true || !config.command_line) return;
  const Fault fault{"ar.hand-qos",
                    "PFC or ECN is set by hand, but adaptive routing loads and locks its own QoS settings"};
  for (const auto& [name, port] : config.ports) {
    if (port.pfc.any() || !port.wred.empty()) report.add(fault, {{config.name, name}});
  }
}

void check_running(const SwitchConfig& config, Report& report) {
  const std::vector<End> here{{config.name, ""}};
  if (config.ar_running == false) {
    report.add({"ar.not-active",
                "`ar enable` is in the configuration, but `show ar config` reports that adaptive routing is off or "
                "needs a reboot"},
               here);
  } else if (config.doroce_running == false) {
    report.add({"ar.not-active",
                "adaptive routing is enabled, but `show doroce status` reports that its QoS is off or needs a reboot"},
               here);
  } else if (config.ar_saved == false) {
    report.add({"ar.not-saved", "adaptive routing is running, but the configuration has no `ar enable`"}, here);
  } else if (!config.ar_running) {
    report.add(
        {.id = "ar.unconfirmed",
         .message =
             "`ar enable` is in the configuration, but no file shows that the switch was rebooted to activate it",
         .severity = Severity::warning},
        here);
  }
}

void check_switches(const Context& context, std::optional<bool> wanted, Report& report) {
  std::map<std::string, std::vector<End>> sides;
  for (const auto& [name, config] : context.fabric.switches) {
    const auto state = has_adaptive_routing(config);
    if (!state && wanted && config.unread.contains(Subject::adaptive_routing) &&
        (*wanted || context.profile.adaptive_routing)) {
      report.not_understood("adaptive routing", Subject::adaptive_routing, config, {name, ""});
      continue;
    }
    if (!state) {
      report.not_checked("adaptive routing", "no CLI configuration or `show ar config` output", name);
      continue;
    }
    report.checked("adaptive routing");
    sides["adaptive routing " + state_text(*state)].push_back({name, ""});
    if (wanted && *state != *wanted) {
      report.add({"ar.mixed", "adaptive routing is " + state_text(*state) + ", but " + expected_by(context.profile) +
                                  " it " + state_text(*wanted)},
                 {{name, ""}});
    } else if (*state) {
      check_manual_qos(config, report);
      check_running(config, report);
    }
  }
  if (!wanted && sides.size() > 1) report_tie(sides, {"ar.mixed"}, report);
}

void check_nic_routing(const Context& context, bool wanted, Report& report) {
  const std::string value = wanted ? "1" : "0";
  const std::string contrast = ", but " + expected_by(context.profile) + " adaptive routing " + state_text(wanted);
  const std::string remedy = "Run `mlxreg -d DEVICE -y --reg_name ROCE_ACCL --set \"" +
                             std::string(wanted ? "roce_tx_window_en=0x1," : "") + "adaptive_routing_forced_en=0x" +
                             value + "\"`.";
  for (const NicSettings& nic : context.fabric.nics) {
    std::string wrong;
    for (const std::string key : {setting::adaptive_routing, setting::tx_window}) {
      // roce_tx_window_en is harmless when adaptive routing is off.
      if (!wanted && key == setting::tx_window) continue;
      const auto found = nic.settings.find(key);
      if (found == nic.settings.end()) {
        report.not_checked("the NICs' adaptive routing", "`doctor` could not read the ROCE_ACCL register", nic.node);
        continue;
      }
      report.checked("the NICs' adaptive routing");
      if (found->second != value) wrong += (wrong.empty() ? "" : " and ") + key;
    }
    if (wrong.empty()) continue;
    report.add({"ar.nic", "the NIC has " + wrong.append(" ").append(state_text(!wanted)).append(contrast), remedy},
               {{nic.node, nic.device}});
  }
}

std::string algorithm_text(const std::string& algorithm) {
  if (algorithm == "both") return "both dcqcn and rtt-cc on";
  return algorithm == "none" ? "no congestion control" : algorithm + " congestion control";
}

void check_congestion_control(const Context& context, Report& report) {
  const auto& wanted = context.profile.congestion_control;
  const Rule rule{.id = "nic.congestion-control", .peers = "other NICs", .part = "the NIC"};
  PortSettings settings;
  for (const NicSettings& nic : context.fabric.nics) {
    const auto found = nic.settings.find(setting::congestion_control);
    if (found == nic.settings.end()) {
      report.not_checked("the NICs' congestion control", "`doctor` could not read the PPCC register", nic.node);
      continue;
    }
    report.checked("the NICs' congestion control");
    const End end{nic.node, nic.device};
    const std::string text = algorithm_text(found->second);
    if (!wanted) {
      settings.emplace_back(end, PortSetting{text});
    } else if (found->second != *wanted) {
      report.add({rule.id, "the NIC has " + text + ", but the profile requires " + *wanted}, {end});
    }
  }
  PeerComparison(settings).report_differences(rule, report);
}

}  // namespace

void check_adaptive_routing(const Context& context, Report& report) {
  const auto wanted = wants_adaptive_routing(context);
  check_switches(context, wanted, report);
  check_congestion_control(context, report);
  if (wanted) {
    if (wanted == true && context.fabric.nics.empty())
      report.not_checked("the NICs' adaptive routing", "no `doctor` result was given");
    check_nic_routing(context, *wanted, report);
  } else if (!context.fabric.nics.empty()) {
    report.not_checked("the NICs' adaptive routing", "neither a profile nor the switches show whether it should be on");
  }
}

}  // namespace switch_audit
