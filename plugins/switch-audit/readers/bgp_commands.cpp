// BGP commands. FRR names the neighbour on each line, and Enterprise SONiC gives each neighbour a block of its own.
#include <array>

#include "commands.hpp"
#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

Effect open_router(const Call& call, CliSession& session) {
  session.block = Block::none;
  session.in_address_family = false;
  session.peer.clear();
  const auto& words = call.values;
  if (words.size() > 2 && (matches("vrf", words[1]) || matches("view", words[1])) && words[2] != "default")
    return Effect::unknown;
  if (call.negated) {
    session.config.asn = session.config.router_id = std::nullopt;
    session.config.bgp_shut_down = false;
    session.peers.clear();
    return Effect::applied;
  }
  const auto asn = parse_asn(words[0]);
  if (!asn) return Effect::incomplete;
  session.config.asn = asn;
  session.config.tables.insert(Table::bgp);
  session.recognised = true;
  session.block = Block::bgp;
  return Effect::opened;
}

Effect set_router_id(const Call& call, CliSession& session) {
  const auto id = call.negated ? std::nullopt : parse_ip(call.values[0]);
  if (!call.negated && !id) return Effect::incomplete;
  session.config.router_id = id;
  return Effect::applied;
}

// Anything but an address or an interface is a peer group's name.
Peer& peer_of(const std::string& name, CliSession& session) {
  Peer& peer = session.budget->entry(Item::neighbor, session.peers, lower(name));
  peer.neighbor.ip = parse_ip(name);
  peer.is_neighbor = peer.is_neighbor || peer.neighbor.ip.has_value() || contains(name, ":");
  return peer;
}

Effect set_remote_as(const Call& call, CliSession& session) {
  if (call.negated) {
    session.peers.erase(lower(call.values[0]));
    return Effect::applied;
  }
  const auto asn = parse_asn(call.values[1]);
  if (!asn && parse_peering(call.values[1]) == Peering::unstated) return Effect::incomplete;
  BgpNeighbor& neighbor = peer_of(call.values[0], session).neighbor;
  neighbor.remote_as = asn;
  neighbor.peering = parse_peering(call.values[1]);
  return Effect::applied;
}

Effect set_local_as(const Call& call, CliSession& session) {
  const auto asn = call.negated ? std::nullopt : parse_asn(call.values[1]);
  if (!call.negated && !asn) return Effect::incomplete;
  peer_of(call.values[0], session).neighbor.local_as = asn;
  return Effect::applied;
}

Effect set_listen_range(const Call& call, CliSession& session) {
  if (call.negated) return set_remote_as(call, session);
  peer_of(call.values[0], session) = {.neighbor = {.range = parse_address(call.values[0])},
                                      .group = kept_name(lower(call.values[1])),
                                      .is_neighbor = true};
  return Effect::applied;
}

Effect set_router_shutdown(const Call& call, CliSession& session) {
  session.config.bgp_shut_down = !call.negated;
  return Effect::applied;
}

Effect set_group(const Call& call, CliSession& session) {
  Peer& peer = peer_of(call.values[0], session);
  if (peer.is_neighbor && call.values.size() < 2 && !call.negated) return Effect::incomplete;
  peer.group = call.negated || call.values.size() < 2 ? "" : kept_name(lower(call.values[1]));
  return Effect::applied;
}

// Handles "neighbor Ethernet0 interface [v6only] [remote-as N | peer-group G]".
Effect set_interface(const Call& call, CliSession& session) {
  const auto& words = call.values;
  if (call.negated) return set_remote_as(call, session);
  Peer& peer = peer_of(words[0], session);
  if (!peer.is_neighbor) peer.neighbor.interface = canonical_port(words[0]);
  peer.is_neighbor = true;
  const std::size_t option = words.size() > 1 && matches("v6only", words[1]) ? 2 : 1;
  if (words.size() <= option) return Effect::applied;
  if (words.size() == option + 1) return peer.neighbor.interface.empty() ? Effect::applied : Effect::incomplete;
  const Call rest{.values = {words[0], words[option + 1]}};
  if (matches("remote-as", words[option])) return set_remote_as(rest, session);
  return matches("peer-group", words[option]) ? set_group(rest, session) : Effect::unknown;
}

Effect set_source(const Call& call, CliSession& session) {
  peer_of(call.values[0], session).neighbor.local_ip = call.negated ? std::nullopt : parse_ip(call.values[1]);
  return Effect::applied;
}

Effect set_neighbor_shutdown(const Call& call, CliSession& session) {
  peer_of(call.values[0], session).neighbor.shut_down = !call.negated;
  return Effect::applied;
}

Effect open_peer(const std::string& name, CliSession& session) {
  peer_of(name, session);
  session.peer = name;
  session.in_address_family = false;
  return Effect::opened_peer;
}

// Handles "neighbor 10.1.1.0" alone, which opens the neighbour's block in Enterprise SONiC and is cut short in FRR.
Effect open_neighbor(const Call& call, CliSession& session) {
  if (call.values.size() != 1) return Effect::unknown;
  if (call.negated) return set_remote_as(call, session);
  return session.is_frr || call.unterminated ? Effect::incomplete : open_peer(call.values[0], session);
}

// Handles "neighbor interface Eth1/1" and "neighbor interface Ethernet 0".
Effect open_interface_neighbor(const Call& call, CliSession& session) {
  if (call.values.empty() || call.values.size() > 2) return Effect::unknown;
  const std::string name = canonical_port(join(call.values, ""));
  set_interface({.values = {name}, .negated = call.negated}, session);
  return call.negated ? Effect::applied : open_peer(name, session);
}

// Runs a command of a neighbour's block as if "neighbor NAME" came before it.
template <Effect (*Apply)(const Call&, CliSession&)>
Effect for_open_peer(const Call& call, CliSession& session) {
  if (session.peer.empty()) return Effect::unknown;
  Call named = call;
  named.values.insert(named.values.begin(), session.peer);
  return Apply(named, session);
}

// In a neighbour's block, `no remote-as` keeps the neighbour.
Effect set_or_clear_remote_as(const Call& call, CliSession& session) {
  if (!call.negated) return set_remote_as(call, session);
  BgpNeighbor& neighbor = peer_of(call.values[0], session).neighbor;
  neighbor.remote_as.reset();
  neighbor.peering = Peering::unstated;
  return Effect::applied;
}

// "peer-group NAME" joins the group in a neighbour's block, and opens the group's block anywhere else.
Effect join_or_open_group(const Call& call, CliSession& session) {
  if (!session.peer.empty() && peer_of(session.peer, session).is_neighbor)
    return for_open_peer<set_group>(call, session);
  if (call.values.size() != 1) return Effect::unknown;
  return call.negated ? set_remote_as(call, session) : open_peer(call.values[0], session);
}

template <bool Enters>
Effect set_address_family(const Call& /*call*/, CliSession& session) {
  session.in_address_family = Enters;
  return Effect::applied;
}

Effect mark_frr(const Call& /*call*/, CliSession& session) {
  session.is_frr = session.recognised = true;
  return Effect::applied;
}

constexpr auto bgp_command_table = std::to_array<Command>({
    {Block::none, "frr version *", mark_frr},
    {Block::none, "frr defaults *", mark_frr},
    {Block::none, "router bgp *", open_router},
    {Block::bgp, "bgp router-id *", set_router_id},
    {Block::bgp, "router-id *", set_router_id},
    {Block::bgp, "neighbor interface *", open_interface_neighbor},
    {Block::bgp, "neighbor * remote-as *", set_remote_as},
    {Block::bgp, "bgp shutdown", set_router_shutdown},
    {Block::bgp, "bgp listen range * peer-group *", set_listen_range},
    {Block::bgp, "neighbor * local-as *", set_local_as},
    {Block::bgp, "neighbor * peer-group", set_group},
    {Block::bgp, "neighbor * interface", set_interface},
    {Block::bgp, "neighbor * update-source *", set_source},
    {Block::bgp, "neighbor * shutdown", set_neighbor_shutdown},
    {Block::bgp, "neighbor * activate", accept_without_effect},
    {Block::bgp, "neighbor *", open_neighbor},
    {Block::bgp, "listen range * peer-group *", set_listen_range},
    {Block::bgp, "peer-group *", join_or_open_group},
    {Block::bgp, "remote-as *", for_open_peer<set_or_clear_remote_as>},
    {Block::bgp, "local-as *", for_open_peer<set_local_as>},
    {Block::bgp, "update-source *", for_open_peer<set_source>},
    {Block::bgp, "shutdown", for_open_peer<set_neighbor_shutdown>},
    {Block::bgp, "activate", accept_without_effect},
    {Block::bgp, "address-family *", set_address_family<true>},
    {Block::bgp, "exit-address-family", set_address_family<false>},
});

}  // namespace

std::span<const Command> bgp_commands() {
  return bgp_command_table;
}

void finish_bgp(CliSession& session) {
  for (const auto& [name, peer] : session.peers) {
    if (!peer.is_neighbor) continue;
    BgpNeighbor neighbor = peer.neighbor;
    if (const auto group = session.peers.find(peer.group); group != session.peers.end()) {
      const BgpNeighbor& shared = group->second.neighbor;
      if (!neighbor.remote_as && neighbor.peering == Peering::unstated) {
        neighbor.remote_as = shared.remote_as;
        neighbor.peering = shared.peering;
      }
      if (!neighbor.local_as) neighbor.local_as = shared.local_as;
      if (!neighbor.local_ip) neighbor.local_ip = shared.local_ip;
      neighbor.shut_down = neighbor.shut_down || shared.shut_down;
    }
    neighbor.lacks_remote_as = !neighbor.remote_as && neighbor.peering == Peering::unstated;
    session.config.neighbors.push_back(std::move(neighbor));
  }
  adopt_local_as(session.config);
}

}  // namespace switch_audit
