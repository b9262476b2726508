// The tables of switch CLI and FRR commands that the reader understands, and the state that those commands change.
#pragma once

#include <span>

#include "merge.hpp"

namespace switch_audit {

enum class Block { none, ports, vlans, queue_profile, map, bgp };

// A neighbour or a peer group.
struct Peer {
  BgpNeighbor neighbor;
  std::string group;
  bool is_neighbor = false;
};

using VlanSet = std::bitset<4096>;

// One switch's configuration, as built from the commands read so far.
struct CliSession {
  Syntax syntax = Syntax::unclear;
  Budget* budget = nullptr;
  SwitchConfig config;
  Block block = Block::none;
  bool in_address_family = false;
  std::vector<Port*> ports;  // the ports that the current `interface` block selects
  std::vector<int> vlans;
  std::string profile;  // the name of the queue profile or the map that the current block defines
  NumberMap* map = nullptr;
  std::map<std::string, Peer> peers;
  std::string peer;  // the neighbour or peer group whose own block, inside the BGP block, is open
  std::map<Port*, VlanSet> trunks;
  std::map<Port*, Subjects> may_be_supplied;           // by unknown commands in the port's block
  std::map<std::string, Subjects> unread_definitions;  // the queue profiles and maps that have unknown commands
  bool has_hostname = false;
  bool is_frr = false;
  bool recognised = false;  // the file has a command that only a switch configuration would have
};

// The arguments of one command line.
struct Call {
  std::vector<std::string> values;  // the words that match the pattern's stars, then any words after the pattern
  bool negated = false;
  bool unterminated = false;  // the file ends in this line with no newline, so a value may be cut short
};

enum class Effect {
  applied,
  opened,       // the command begins a block
  opened_peer,  // the command begins a neighbour's or a peer group's block
  unknown,
  incomplete,  // the line is only the start of a known command
};

struct Command {
  Block block;               // Block::none if the command is valid in any block
  std::string_view pattern;  // `*` matches any word; the `no` form may leave out a final `*`
  Effect (*apply)(const Call&, CliSession&);
};

inline Effect accept_without_effect(const Call& /*call*/, CliSession& /*session*/) {
  return Effect::applied;
}

// Applies a change to each port of the current `interface` block.
template <class Change>
Effect on_ports(CliSession& session, Change change) {
  session.budget->spend(Item::port_command, session.ports.size());
  for (Port* port : session.ports) change(*port);
  session.config.command_line = true;
  return Effect::applied;
}

std::span<const Command> port_commands();
std::span<const Command> qos_commands();
std::span<const Command> profile_commands();
std::span<const Command> bgp_commands();
// Notes which settings a command that is in no table may affect. It keeps none of the command's text.
void note_unknown_command(std::string_view command, const SourceLine& line, CliSession& session);
// Called at the end of a switch's commands, to move the state gathered in the session into its configuration.
void finish_ports(CliSession& session);
void finish_bgp(CliSession& session);
void finish_unknown_commands(CliSession& session);

}  // namespace switch_audit
