// The tables of switch CLI and FRR commands that the reader understands, and the state that those commands change.
#pragma once

#include <span>

#include "merge.hpp"

namespace switch_audit {

enum class Block { none, ports, vlans, queue_profile, bgp };

// A neighbour or a peer group.
struct Peer {
  BgpNeighbor neighbor;
  std::string group;
  bool is_neighbor = false;
};

using VlanSet = std::bitset<4096>;

// One switch's configuration, as built from the commands read so far.
struct CliSession {
  SwitchConfig config;
  Block block = Block::none;
  bool in_address_family = false;
  std::vector<Port*> ports;  // the ports that the current `interface` block selects
  std::vector<int> vlans;
  std::string profile;
  std::map<std::string, Peer> peers;
  std::map<Port*, VlanSet> trunks;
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
  opened,  // the command begins a block
  unknown,
  incomplete,  // the line is only the start of a known command
};

struct Command {
  Block block;               // Block::none if the command is valid in any block
  std::string_view pattern;  // `*` matches any word; the `no` form may leave out a final `*`
  Effect (*apply)(const Call&, CliSession&);
};

std::span<const Command> port_commands();
std::span<const Command> profile_commands();
std::span<const Command> bgp_commands();
// Called at the end of a switch's commands, to move the state gathered in the session into its configuration.
void finish_ports(CliSession& session);
void finish_bgp(CliSession& session);

}  // namespace switch_audit
