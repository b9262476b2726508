#include "dialects.hpp"

#include <array>
#include <set>

#include "../model/port_names.hpp"
#include "transcript.hpp"
#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

struct SwitchSystem {
  Dialect dialect;
  // Lines that are typical of the system, separated by `|`. `#` stands for a number and `*` for any text.
  std::string_view signs;
};

constexpr std::string_view eos_name = "Arista EOS";

constexpr auto switch_systems = std::to_array<SwitchSystem>({
    {{Syntax::sonic},
     "frr version *|frr defaults *|interface ethernet #*|qos queue-profile *|ar enable|speed #|"
     "service-policy queue-profile *|priority-flow-control priority #|priority-flow-control priority #,#"},
    {{Syntax::enterprise_sonic},
     "interface eth#/*|interface eth #/*|interface range eth #/*|interface-naming *|qos wred-policy *|roce enable*|"
     "qos map dscp-tc *|qos scheduler-policy *|qos-map dscp-tc *|queue * wred-policy *|neighbor interface *|"
     "unreliable-los *|interface management #"},
    {{Syntax::foreign, eos_name,
      "Check PFC and ECN on the switch, with `show priority-flow-control` and `show qos interfaces`. `audit` can "
      "still check its cabling, from a cable plan."},
     "! device: *eos*|! command: show *-config*|! boot system *|service routing protocols model *|no aaa root|"
     "transceiver qsfp default-mode *|daemon terminattr|management api *|vrf instance *|ip routing|ip routing vrf *|"
     "qos profile *|service-profile *|tx-queue #|uc-tx-queue #|random-detect ecn minimum-threshold *|"
     "priority-flow-control on|priority-flow-control priority # no-drop|qos map dscp * to traffic-class *|"
     "speed #g-#|speed forced *|error-correction encoding *|neighbor * peer group|neighbor * peer group *"},
    {{Syntax::foreign, "Cumulus Linux (NVUE)",
      "Check PFC and ECN on the switch, with `nv show qos roce`. `audit` can still check its AS numbers, from "
      "/etc/frr/frr.conf, and its cabling, from the output of `lldpctl`."},
     "nv set *|nv unset *|sudo nv set *|nv config *|- set:|set:|\"set\": {|nvue-api-version: *|swp#*:|\"swp#*\": {|"
     "net add *|iface swp#*"},
    {{Syntax::foreign, "Cisco NX-OS"},
     "!command: show *-config*|version * bios:*|feature bgp|feature lldp|feature interface-vlan|vdc * id #|boot nxos *|"
     "vrf context *|system qos|policy-map type network-qos *|priority-flow-control mode on|template peer *|"
     "priority-flow-control watch-dog-interval *|service-policy type qos input *|service-policy type queuing *|"
     "inherit peer *|inherit port-profile *"},
    {{Syntax::foreign, "Dell OS10"},
     "! version #.#.#*|! last configuration change at *|interface mgmt#/#/#|system qos|trust-map *|ets mode on|"
     "policy-map type network-qos *|priority-flow-control mode on|service-policy input type *|"
     "service-policy output type *|flowcontrol receive *"},
    {{Syntax::foreign, "Junos"},
     "set interfaces *|set protocols *|set class-of-service *|set system host-name *|interfaces {|protocols {|"
     "class-of-service {|system {"},
    {{Syntax::foreign, "NVIDIA Onyx"},
     "protocol bgp|roce lossless|dcb priority-flow-control *|interface ethernet * force|interface ethernet * qos *|"
     "interface ethernet * ip address *|router bgp # vrf default neighbor *"},
    {{Syntax::foreign, "Cisco IOS"}, "interface *gigabitethernet#*|interface *gige#/*|!! ios xr configuration*"},
    {{Syntax::foreign, "Huawei VRP or H3C Comware"}, "sysname *|undo *|interface #ge#/*"},
    {{Syntax::foreign, "Aruba AOS-CX"}, "!version arubaos*|interface #/#/#|apply qos *"},
    {{Syntax::foreign, "Nokia SR Linux"}, "set / *|interface ethernet-#/*"},
});

struct Sign {
  std::string pattern;
  const SwitchSystem* system = nullptr;
};

// Indexed by first letter, so that a line is compared with only a few of them.
const std::map<char, std::vector<Sign>>& signs_by_letter() {
  static const auto index = [] {
    std::map<char, std::vector<Sign>> signs;
    for (const SwitchSystem& system : switch_systems) {
      for (const std::string& pattern : split(system.signs, "|")) signs[pattern[0]].push_back({pattern, &system});
    }
    return signs;
  }();
  return index;
}

// The line in lower case, with `#` for each number and one space between words.
std::string shape_of(std::string_view line) {
  std::string shape;
  for (char letter : line) {
    if (is_decimal(letter)) letter = '#';
    if (letter == '\t') letter = ' ';
    if ((letter != '#' && letter != ' ') || !shape.ends_with(letter)) shape += lower(letter);
  }
  return shape;
}

struct SignsFound {
  std::map<const SwitchSystem*, std::set<const Sign*>> by_system;
  bool eos_indent = false;  // only EOS indents an interface's commands by three spaces
};

SignsFound find_signs(std::string_view text) {
  constexpr std::size_t longest_sign = 200;
  SignsFound found;
  for (bool after_interface = false; !text.empty();) {
    const std::string_view raw = take_line(text);
    found.eos_indent = found.eos_indent || (after_interface && raw.find_first_not_of(' ') == 3);
    after_interface = raw.starts_with("interface Ethernet");
    std::string_view line = trim(raw.substr(0, longest_sign));
    if (const auto prompt = split_prompt(line)) line = prompt->command;
    const auto signs = line.empty() ? signs_by_letter().end() : signs_by_letter().find(lower(line[0]));
    if (signs == signs_by_letter().end()) continue;
    const std::string shape = shape_of(line);
    for (const Sign& sign : signs->second) {
      if (matches(sign.pattern, shape)) found.by_system[sign.system].insert(&sign);
    }
  }
  return found;
}

}  // namespace

Dialect recognise_dialect(std::string_view text) {
  const SignsFound found = find_signs(text);
  Dialect own;
  Dialect foreign;
  std::size_t own_signs = 0;
  std::size_t foreign_signs = 0;
  for (const auto& [system, signs] : found.by_system) {
    if (system->dialect.syntax != Syntax::foreign) {
      own = system->dialect;  // Enterprise SONiC comes later in the table, and shares SONiC's signs
      own_signs += signs.size();
    } else if (signs.size() == foreign_signs) {
      foreign = {Syntax::foreign, "another switch system"};
    } else if (signs.size() > foreign_signs) {
      foreign = system->dialect;
      foreign_signs = signs.size();
    }
  }
  // One odd line does not outweigh several of our own. It is then passed over, like any unknown command.
  if (foreign_signs > 1 || (foreign_signs == 1 && own_signs <= 1)) return foreign;
  if (own_signs > 0 || !found.eos_indent) return own;
  return std::ranges::find(switch_systems, eos_name, [](const auto& each) { return each.dialect.system; })->dialect;
}

}  // namespace switch_audit
