// The commands for a port's PFC, ECN and QoS maps, and the commands that define those maps.
#include <array>

#include "commands.hpp"
#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

template <class Change>
Effect on_port_qos(CliSession& session, Change change) {
  return on_ports(session, [&](Port& port) {
    change(port);
    port.has_qos = port.pfc.any() || !port.wred.empty();
  });
}

Effect set_pfc(const Call& call, CliSession& session) {
  const bool drops = !call.values.empty() && matches("drop", call.values.back());
  auto words = call.values;
  std::erase_if(words, [](const std::string& word) { return matches("*drop", word); });
  const auto priorities = words.empty() ? ~Priorities() : parse_set<8>(join(words, ","));
  if (!priorities || (words.empty() && !call.negated)) throw DamagedInput("has a PFC priority that is not from 0 to 7");
  session.config.tables.insert(Table::pfc);
  return on_port_qos(session, [&](Port& port) {
    port.pfc = call.negated || drops ? port.pfc & ~*priorities : port.pfc | *priorities;
    port.has_pfc_key = true;
  });
}

// Handles `no priority-flow-control`, `no priority-flow-control enable` and `priority-flow-control mode off`.
Effect turn_pfc_off(const Call& call, CliSession& session) {
  auto words = split(lower(join(call.values, " ")), " ");
  std::erase(words, "mode");
  const std::string state = join(words, " ");
  const bool off = call.negated ? has(std::array{"", "on", "enable"}, state) : has(std::array{"off", "disable"}, state);
  return off ? set_pfc({.negated = true}, session) : Effect::unknown;
}

Effect set_watchdog(const Call& call, CliSession& session) {
  const std::string word = call.values.empty() ? "" : lower(call.values[0]);
  // Enterprise SONiC starts the watchdog only with `on`.
  if (session.syntax == Syntax::enterprise_sonic && (word == "action" || word == "restore-time"))
    return Effect::applied;
  const bool off = call.negated || word == "off" || word.starts_with("disable");
  if (!off) session.config.tables.insert(Table::watchdog);
  return on_ports(session, [&](Port& port) { port.watchdog = !off; });
}

// Gives the queues a WRED profile, or takes it from them if there is no `profile`.
Effect bind_wred(std::string_view queue_list, const std::optional<std::string>& profile, CliSession& session) {
  const auto queues = parse_set<64>(queue_list);
  if (!queues) throw DamagedInput("has a queue number that is not from 0 to 63");
  session.config.tables.insert(Table::queues);
  if (!profile) {
    return on_port_qos(session, [&](Port& port) {
      std::erase_if(port.wred, [&](const auto& entry) { return queues->test(static_cast<std::size_t>(entry.first)); });
    });
  }
  session.budget->spend(Item::assignment, queues->count() * session.ports.size());
  return on_port_qos(session, [&](Port& port) { assign(port.wred, *queues, *profile); });
}

// Handles "service-policy queue-profile NAME queue N".
Effect set_policy(const Call& call, CliSession& session) {
  return bind_wred(call.values.size() < 2 ? "0-63" : call.values[1],
                   call.negated ? std::nullopt : std::optional(kept_name(call.values[0])), session);
}

// Handles "queue N wred-policy NAME".
Effect set_wred_policy(const Call& call, CliSession& session) {
  return bind_wred(call.values[0], call.negated ? std::nullopt : std::optional(kept_name(call.values[1])), session);
}

// Handles `no service-policy`, with or without `queue-profile` and the profile's name.
Effect remove_policy(const Call& call, CliSession& session) {
  const auto& words = call.values;
  if (!call.negated || words.size() > 2 || (!words.empty() && !matches("queue-profile", words[0])))
    return Effect::unknown;
  return on_port_qos(session, [&](Port& port) {
    std::erase_if(port.wred, [&](const auto& entry) { return words.size() < 2 || entry.second == words[1]; });
  });
}

template <std::string Port::* Name>
Effect bind_map(const Call& call, CliSession& session) {
  const std::string name = call.negated ? "" : kept_name(call.values[0]);
  return on_ports(session, [&](Port& port) { port.*Name = name; });
}

template <auto Maps, Table Shows>
Effect open_map(const Call& call, CliSession& session) {
  if (call.values.size() != 1) return Effect::unknown;
  session.recognised = true;
  session.config.tables.insert(Shows);
  session.block = call.negated ? Block::none : Block::map;
  session.profile = call.values[0];
  session.map = &session.budget->entry(Item::definition, session.config.*Maps, session.profile);
  if (call.negated) (session.config.*Maps).erase(session.profile);
  return Effect::opened;
}

// Handles "dscp 24,26 traffic-class 3", "traffic-class 3 queue 3" and "traffic-class 3 priority-group 3".
Effect set_mapping(const Call& call, CliSession& session) {
  if (call.values.size() < (call.negated ? 1U : 3U)) return Effect::incomplete;
  const auto keys = parse_set<64>(call.values[0]);
  const auto value = call.negated ? std::optional(0) : number_up_to(call.values[2], 255);
  if (!keys || !value) return Effect::unknown;
  session.budget->spend(Item::assignment, keys->count());
  assign(*session.map, *keys, *value);  // a key that is not mapped gives 0
  return Effect::applied;
}

constexpr auto qos_command_table = std::to_array<Command>({
    {Block::ports, "priority-flow-control priority *", set_pfc},
    {Block::ports, "priority-flow-control watchdog *", set_watchdog},
    {Block::ports, "priority-flow-control asymmetric", accept_without_effect},
    {Block::ports, "priority-flow-control", turn_pfc_off},
    {Block::ports, "service-policy queue-profile * queue *", set_policy},
    {Block::ports, "service-policy", remove_policy},
    {Block::ports, "queue * wred-policy *", set_wred_policy},
    {Block::ports, "qos-map dscp-tc *", bind_map<&Port::dscp_map>},
    {Block::ports, "qos-map tc-queue *", bind_map<&Port::queue_map>},
    {Block::ports, "qos-map tc-pg *", bind_map<&Port::group_map>},
    {Block::none, "qos map dscp-tc *", open_map<&SwitchConfig::dscp_maps, Table::dscp_maps>},
    {Block::none, "qos map tc-queue *", open_map<&SwitchConfig::queue_maps, Table::queue_maps>},
    {Block::none, "qos map tc-pg *", open_map<&SwitchConfig::group_maps, Table::group_maps>},
    {Block::map, "dscp *", set_mapping},
    {Block::map, "traffic-class *", set_mapping},
});

}  // namespace

std::span<const Command> qos_commands() {
  return qos_command_table;
}

}  // namespace switch_audit
