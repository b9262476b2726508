#include "lossless.hpp"
#include "peers.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

constexpr const char* all_or_none = "Have `ar enable` on every switch or on none. A change takes `write` and a reboot.";

std::string state_text(bool on) {
  return on ? "on" : "off";
}

std::string source_of_intent(const Profile& profile) {
  return profile.adaptive_routing ? "the profile has" : "most switches have";
}

void check_hand_qos(const SwitchConfig& config, Ledger& ledger) {
  // A database holds what adaptive routing loaded too, so only command lines show a person's hand.
  if (config.ar_saved != true || !config.command_line) return;
  const Fault fault{"ar.hand-qos", "has PFC or ECN set by hand beside adaptive routing, which loads and locks its own",
                    "Remove the `priority-flow-control priority` and `service-policy` lines."};
  for (const auto& [name, port] : config.ports) {
    if (port.pfc.any() || !port.wred.empty()) ledger.add(fault, {{config.name, name}});
  }
}

void check_running(const SwitchConfig& config, Ledger& ledger) {
  const std::vector<End> here{{config.name, ""}};
  if (config.ar_running == false) {
    ledger.add(
        {"ar.not-active", "adaptive routing is saved, but `show ar config` says that it is off or awaits a reboot",
         "Run `write`, then reboot the switch: `ar enable` takes effect only then."},
        here);
  } else if (config.doroce_running == false) {
    ledger.add({"ar.not-active",
                "adaptive routing is enabled, but `show doroce status` says that its QoS is off or awaits a reboot",
                "Run `write`, then reboot the switch: `ar enable` takes effect only then."},
               here);
  } else if (config.ar_saved == false) {
    ledger.add({"ar.not-saved", "adaptive routing is running, but the configuration has no `ar enable`",
                "Run `ar enable` and `write`, or the next reboot turns it off."},
               here);
  } else if (!config.ar_running) {
    ledger.add({"ar.unconfirmed", "`ar enable` is saved, which does not prove the reboot that it needs",
                "Save the output of `show ar config` and `show doroce status` from each switch, and audit it too.",
                Severity::warning},
               here);
  }
}

void check_switches(const Subject& subject, std::optional<bool> wanted, Ledger& ledger) {
  std::map<std::string, std::vector<End>> sides;
  for (const auto& [name, config] : subject.fabric.switches) {
    const auto state = has_adaptive_routing(config);
    if (!state) {
      ledger.missed("adaptive routing", "no command-line configuration or `show ar config`", name);
      continue;
    }
    ledger.made("adaptive routing");
    sides["adaptive routing " + state_text(*state)].push_back({name, ""});
    if (wanted && *state != *wanted) {
      ledger.add({"ar.mixed",
                  "has adaptive routing " + state_text(*state) + ", where " + source_of_intent(subject.profile) +
                      " it " + state_text(*wanted),
                  all_or_none},
                 {{name, ""}});
    } else if (*state) {
      check_hand_qos(config, ledger);
      check_running(config, ledger);
    }
  }
  if (!wanted && sides.size() > 1) report_tie(sides, {"ar.mixed", all_or_none}, ledger);
}

void check_nic_routing(const Subject& subject, bool wanted, Ledger& ledger) {
  const std::string value = wanted ? "1" : "0";
  const std::string contrast =
      ", where " + source_of_intent(subject.profile) + " adaptive routing " + state_text(wanted);
  const std::string remedy = "Run `mlxreg -d DEVICE -y --reg_name ROCE_ACCL --set \"" +
                             std::string(wanted ? "roce_tx_window_en=0x1," : "") + "adaptive_routing_forced_en=0x" +
                             value + "\"`.";
  for (const NicSettings& nic : subject.fabric.nics) {
    std::string wrong;
    for (const std::string key : {setting::adaptive_routing, setting::tx_window}) {
      // The window does no harm without adaptive routing.
      if (!wanted && key == setting::tx_window) continue;
      const auto found = nic.settings.find(key);
      if (found == nic.settings.end()) {
        ledger.missed("the NICs' adaptive routing", "ROCE_ACCL was not read", nic.node);
        continue;
      }
      ledger.made("the NICs' adaptive routing");
      if (found->second != value) wrong += (wrong.empty() ? "" : " and ") + key;
    }
    if (wrong.empty()) continue;
    ledger.add({"ar.nic", "the NIC has " + wrong.append(" ").append(state_text(!wanted)).append(contrast), remedy},
               {{nic.node, nic.device}});
  }
}

std::string algorithm_text(const std::string& algorithm) {
  if (algorithm == "both") return "both dcqcn and rtt-cc on";
  return algorithm == "none" ? "no congestion control" : algorithm + " congestion control";
}

void check_congestion_control(const Subject& subject, Ledger& ledger) {
  const auto& wanted = subject.profile.congestion_control;
  const Rule rule{"nic.congestion-control", "Use one algorithm on every NIC. `doctor --profile` prints the commands.",
                  "other NICs"};
  Traits traits;
  for (const NicSettings& nic : subject.fabric.nics) {
    const auto found = nic.settings.find(setting::congestion_control);
    if (found == nic.settings.end()) {
      ledger.missed("the NICs' congestion control", "PPCC was not read", nic.node);
      continue;
    }
    ledger.made("the NICs' congestion control");
    const End end{nic.node, nic.device};
    const std::string text = algorithm_text(found->second);
    if (!wanted) {
      traits.emplace_back(end, Trait{text});
    } else if (found->second != *wanted) {
      ledger.add({rule.id, "the NIC has " + text + ", where the profile has " + *wanted, rule.remedy}, {end});
    }
  }
  Peers(traits).judge(rule, ledger);
}

}  // namespace

void check_adaptive_routing(const Subject& subject, Ledger& ledger) {
  const auto wanted = wants_adaptive_routing(subject);
  check_switches(subject, wanted, ledger);
  check_congestion_control(subject, ledger);
  if (wanted) {
    if (wanted == true && subject.fabric.nics.empty())
      ledger.missed("the NICs' adaptive routing", "no result of `doctor`");
    check_nic_routing(subject, *wanted, ledger);
  } else if (!subject.fabric.nics.empty()) {
    ledger.missed("the NICs' adaptive routing", "neither a profile nor the switches say whether it is meant");
  }
}

}  // namespace switch_audit
