#include "lossless.hpp"
#include "peers.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

constexpr const char* all_or_none = "Have `ar enable` on every switch or on none. A change takes `write` and a reboot.";

std::string state_text(bool on) {
  return on ? "on" : "off";
}

std::string expected_by(const Profile& profile) {
  return profile.adaptive_routing ? "the profile has" : "most switches have";
}

void check_manual_qos(const SwitchConfig& config, Report& report) {
  // A database holds what adaptive routing loaded too, so only command lines show a person's hand.
  if (config.ar_saved != true || !config.command_line) return;
  const Fault fault{"ar.hand-qos", "has PFC or ECN set by hand beside adaptive routing, which loads and locks its own",
                    "Remove the `priority-flow-control priority` and `service-policy` lines."};
  for (const auto& [name, port] : config.ports) {
    if (port.pfc.any() || !port.wred.empty()) report.add(fault, {{config.name, name}});
  }
}

void check_running(const SwitchConfig& config, Report& report) {
  const std::vector<End> here{{config.name, ""}};
  if (config.ar_running == false) {
    report.add(
        {"ar.not-active", "adaptive routing is saved, but `show ar config` says that it is off or awaits a reboot",
         "Run `write`, then reboot the switch: `ar enable` takes effect only then."},
        here);
  } else if (config.doroce_running == false) {
    report.add({"ar.not-active",
                "adaptive routing is enabled, but `show doroce status` says that its QoS is off or awaits a reboot",
                "Run `write`, then reboot the switch: `ar enable` takes effect only then."},
               here);
  } else if (config.ar_saved == false) {
    report.add({"ar.not-saved", "adaptive routing is running, but the configuration has no `ar enable`",
                "Run `ar enable` and `write`, or the next reboot turns it off."},
               here);
  } else if (!config.ar_running) {
    report.add({"ar.unconfirmed", "`ar enable` is saved, which does not prove the reboot that it needs",
                "Save the output of `show ar config` and `show doroce status` from each switch, and audit it too.",
                Severity::warning},
               here);
  }
}

void check_switches(const Context& context, std::optional<bool> wanted, Report& report) {
  std::map<std::string, std::vector<End>> sides;
  for (const auto& [name, config] : context.fabric.switches) {
    const auto state = has_adaptive_routing(config);
    if (!state) {
      report.not_checked("adaptive routing", "no command-line configuration or `show ar config`", name);
      continue;
    }
    report.checked("adaptive routing");
    sides["adaptive routing " + state_text(*state)].push_back({name, ""});
    if (wanted && *state != *wanted) {
      report.add({"ar.mixed",
                  "has adaptive routing " + state_text(*state) + ", where " + expected_by(context.profile) + " it " +
                      state_text(*wanted),
                  all_or_none},
                 {{name, ""}});
    } else if (*state) {
      check_manual_qos(config, report);
      check_running(config, report);
    }
  }
  if (!wanted && sides.size() > 1) report_tie(sides, {"ar.mixed", all_or_none}, report);
}

void check_nic_routing(const Context& context, bool wanted, Report& report) {
  const std::string value = wanted ? "1" : "0";
  const std::string contrast = ", where " + expected_by(context.profile) + " adaptive routing " + state_text(wanted);
  const std::string remedy = "Run `mlxreg -d DEVICE -y --reg_name ROCE_ACCL --set \"" +
                             std::string(wanted ? "roce_tx_window_en=0x1," : "") + "adaptive_routing_forced_en=0x" +
                             value + "\"`.";
  for (const NicSettings& nic : context.fabric.nics) {
    std::string wrong;
    for (const std::string key : {setting::adaptive_routing, setting::tx_window}) {
      // The window does no harm without adaptive routing.
      if (!wanted && key == setting::tx_window) continue;
      const auto found = nic.settings.find(key);
      if (found == nic.settings.end()) {
        report.not_checked("the NICs' adaptive routing", "ROCE_ACCL was not read", nic.node);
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
  const Rule rule{"nic.congestion-control", "Use one algorithm on every NIC. `doctor --profile` prints the commands.",
                  "other NICs"};
  PortSettings settings;
  for (const NicSettings& nic : context.fabric.nics) {
    const auto found = nic.settings.find(setting::congestion_control);
    if (found == nic.settings.end()) {
      report.not_checked("the NICs' congestion control", "PPCC was not read", nic.node);
      continue;
    }
    report.checked("the NICs' congestion control");
    const End end{nic.node, nic.device};
    const std::string text = algorithm_text(found->second);
    if (!wanted) {
      settings.emplace_back(end, PortSetting{text});
    } else if (found->second != *wanted) {
      report.add({rule.id, "the NIC has " + text + ", where the profile has " + *wanted, rule.remedy}, {end});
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
      report.not_checked("the NICs' adaptive routing", "no result of `doctor`");
    check_nic_routing(context, *wanted, report);
  } else if (!context.fabric.nics.empty()) {
    report.not_checked("the NICs' adaptive routing", "neither a profile nor the switches say whether it is meant");
  }
}

}  // namespace switch_audit
