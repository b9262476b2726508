// What each command of the command-line style, and of FRR, does to a switch.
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

// One switch's configuration, as far as it has been typed.
struct CliSession {
  SwitchConfig config;
  Block block = Block::none;
  bool in_address_family = false;
  std::vector<Port*> ports;  // those that the block is about
  std::vector<int> vlans;
  std::string profile;
  std::map<std::string, Peer> peers;
  std::map<Port*, VlanSet> trunks;
  bool has_hostname = false;
  bool is_frr = false;
  bool recognised = false;  // it has a command that nothing but a switch's configuration would
};

struct Call {
  std::vector<std::string> values;  // the words that the pattern's stars stand for, and those after its end
  bool negated = false;
  bool unterminated = false;  // the file ends in this line, so a value may have lost its last digits
};

enum class Effect {
  applied,
  opened,  // it begins a block
  unknown,
  incomplete,  // it is the beginning of a command that we know
};

struct Command {
  Block block;               // none for a command that may stand anywhere
  std::string_view pattern;  // a star is any word; `no` needs none of those at the end
  Effect (*apply)(const Call&, CliSession&);
};

std::span<const Command> port_commands();
std::span<const Command> profile_commands();
std::span<const Command> bgp_commands();
// Each moves what the commands gathered into the configuration.
void finish_ports(CliSession& session);
void finish_bgp(CliSession& session);

}  // namespace switch_audit
