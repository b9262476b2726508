// BGP commands, which are the same in FRR and in the switch CLI.
#include <array>

#include "commands.hpp"
#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

Effect open_router(const Call& call, CliSession& session) {
  session.block = Block::none;
  session.in_address_family = false;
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
  Peer& peer = session.peers[lower(name)];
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
  if (!asn && !has(std::array{"external", "internal", "auto"}, lower(call.values[1]))) return Effect::incomplete;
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
  session.peers[lower(call.values[0])] = {
      .neighbor = {.range = parse_address(call.values[0])}, .group = lower(call.values[1]), .is_neighbor = true};
  return Effect::applied;
}

Effect set_router_shutdown(const Call& call, CliSession& session) {
  session.config.bgp_shut_down = !call.negated;
  return Effect::applied;
}

Effect set_group(const Call& call, CliSession& session) {
  Peer& peer = peer_of(call.values[0], session);
  if (peer.is_neighbor && call.values.size() < 2 && !call.negated) return Effect::incomplete;
  peer.group = call.negated || call.values.size() < 2 ? "" : lower(call.values[1]);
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

Effect remove_neighbor(const Call& call, CliSession& session) {
  if (call.values.size() != 1) return Effect::unknown;
  return call.negated ? set_remote_as(call, session) : Effect::incomplete;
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

Effect accept_without_effect(const Call& /*call*/, CliSession& /*session*/) {
  return Effect::applied;
}

constexpr auto bgp_command_table = std::to_array<Command>({
    {Block::none, "frr version *", mark_frr},
    {Block::none, "frr defaults *", mark_frr},
    {Block::none, "router bgp *", open_router},
    {Block::bgp, "bgp router-id *", set_router_id},
    {Block::bgp, "router-id *", set_router_id},
    {Block::bgp, "neighbor * remote-as *", set_remote_as},
    {Block::bgp, "bgp shutdown", set_router_shutdown},
    {Block::bgp, "bgp listen range * peer-group *", set_listen_range},
    {Block::bgp, "neighbor * local-as *", set_local_as},
    {Block::bgp, "neighbor * peer-group", set_group},
    {Block::bgp, "neighbor * interface", set_interface},
    {Block::bgp, "neighbor * update-source *", set_source},
    {Block::bgp, "neighbor * shutdown", set_neighbor_shutdown},
    {Block::bgp, "neighbor * activate", accept_without_effect},
    {Block::bgp, "neighbor *", remove_neighbor},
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
    session.config.neighbors.push_back(std::move(neighbor));
  }
  adopt_local_as(session.config);
}

}  // namespace switch_audit
