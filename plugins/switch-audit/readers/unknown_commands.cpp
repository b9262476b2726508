// Works out which settings an unknown command may affect, so that the checks do not take those settings to be off.
#include <array>

#include "commands.hpp"
#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

constexpr Subjects any_qos{Subject::pfc, Subject::ecn, Subject::maps, Subject::watchdog};

enum class Reach {
  supplies,   // the command may supply a setting that no known command gives
  overrides,  // it may also change one that a known command gives
};

struct Clue {
  Block block;
  std::string_view patterns;  // separated by `|`
  Subjects subjects;
  Reach reach = Reach::supplies;
};

// The first clue that fits decides, so one with no subjects marks commands as harmless.
constexpr auto clues = std::to_array<Clue>({
    {Block::ports,
     "description*|buffer *|scheduler-policy *|qos-map dot1p-*|qos-map tc-d*|qos-map pfc-priority-*|switchport mode *|"
     "switchport trunk native *",
     {}},
    {Block::ports, "*watchdog*|*watch-dog*", {Subject::watchdog}, Reach::overrides},
    {Block::ports, "priority-flow-control*|pfc*", {Subject::pfc}, Reach::overrides},
    {Block::ports, "*wred*|random-detect*|ecn*", {Subject::ecn}, Reach::overrides},
    {Block::ports, "queue *|*-queue *", {Subject::ecn}},
    {Block::ports, "qos-map *|qos trust *|trust *", {Subject::maps}},
    {Block::ports, "qos*|service-p*|profile *|inherit *|roce*|dcb*|*lossless*|*no-drop*|*pfc*|*priority-flow*",
     any_qos},
    {Block::ports, "ip address*|ip unnumbered*|switchport *|vlan *|channel-group*|lag *", {Subject::addresses}},
    {Block::ports, "vrf *|ip vrf *", {Subject::bgp}},
    {Block::ports, "ars *", {Subject::adaptive_routing}},
    {Block::vlans, "ip *address*", {Subject::addresses}},
    {Block::queue_profile, "*threshold*|*probability*|*ecn*|*mark*", {Subject::ecn}},
    {Block::map, "dscp*|traffic-class*", {Subject::maps}},
    {Block::bgp, "*description *|*password *", {}},
    {Block::bgp, "*remote-as*|*peer group*|*peer-group*|*inherit *|template *|*listen range*|use *", {Subject::bgp}},
    // A map or a policy has no effect until a port uses it.
    {Block::none, "qos *map *|qos *profile *|qos *policy *", {}},
    {Block::none, "priority-flow-control watchdog*|*config pfcwd *", {Subject::watchdog}},
    {Block::none, "roce*|qos *|system qos|priority-flow-control*|pfc*|dcb*|*config qos *|*config *pfc *", any_qos},
    {Block::none, "ars *|ar *", {Subject::adaptive_routing}},
});

bool fits_clue(const Clue& clue, std::string_view command) {
  for (std::string_view rest = clue.patterns; !rest.empty();) {
    const std::string_view pattern = rest.substr(0, rest.find('|'));
    if (matches(pattern, command)) return true;
    rest.remove_prefix(std::min(pattern.size() + 1, rest.size()));
  }
  return false;
}

// The subjects for which the known commands give the port a whole setting.
Subjects settings_of(const Port& port, const SwitchConfig& config) {
  const auto is_defined = [&](const auto& entry) { return config.wred_profiles.contains(entry.second); };
  Subjects given;
  if (port.pfc.any()) given.add({Subject::pfc});
  if (!port.wred.empty() && std::ranges::all_of(port.wred, is_defined)) given.add({Subject::ecn});
  if (config.dscp_maps.contains(port.dscp_map) && config.queue_maps.contains(port.queue_map))
    given.add({Subject::maps});
  if (port.watchdog) given.add({Subject::watchdog});
  if (!port.addresses.empty() || !port.vlans.empty()) given.add({Subject::addresses});
  return given;
}

}  // namespace

void note_unknown_command(std::string_view command, const SourceLine& line, CliSession& session) {
  if (matches("no *", command)) command = trim(command.substr(3));
  const auto* clue = std::ranges::find_if(
      clues, [&](const Clue& each) { return each.block == session.block && fits_clue(each, command); });
  if (clue == clues.end() || clue->subjects.empty()) return;
  SwitchConfig& config = session.config;
  config.unknown_lines.try_emplace(clue->subjects, line);
  if (session.block == Block::queue_profile || session.block == Block::map) {
    session.unread_definitions[session.profile].add(clue->subjects);
  } else if (session.block != Block::ports || clue->subjects.contains(Subject::adaptive_routing)) {
    config.unread.add(clue->subjects);
  } else {
    session.budget->spend(Item::port_command, session.ports.size());
    for (Port* port : session.ports)
      (clue->reach == Reach::overrides ? port->unread : session.may_be_supplied[port]).add(clue->subjects);
  }
}

void finish_unknown_commands(CliSession& session) {
  SwitchConfig& config = session.config;
  for (const auto& [port, subjects] : session.may_be_supplied)
    port->unread.add(subjects.without(settings_of(*port, config)));
  // A command for the whole switch, such as `roce enable`, explains a missing setting only if no port lists it.
  Subjects everywhere = config.unread.among(any_qos);
  for (const auto& [name, port] : config.ports) everywhere = everywhere.without(settings_of(port, config));
  const auto unread_in = [&](const std::string& name, Subject subject) {
    const auto found = session.unread_definitions.find(name);
    return found == session.unread_definitions.end() ? Subjects() : found->second.among({subject});
  };
  for (auto& [name, port] : config.ports) {
    port.unread.add(everywhere);
    for (const auto& [queue, profile] : port.wred) port.unread.add(unread_in(profile, Subject::ecn));
    for (const std::string* map : {&port.dscp_map, &port.queue_map}) port.unread.add(unread_in(*map, Subject::maps));
  }
}

}  // namespace switch_audit
