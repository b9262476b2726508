#include "judge/logs/point_to_point.hpp"

namespace fabricgate::judge {
namespace {

template <class Visit>
void for_each_point_to_point(const std::vector<PlacedProcess>& processes, Visit visit) {
  for (const PlacedProcess& process : processes) {
    for (const Connections& connections : process.log->connections) {
      if (connections.point_to_point) visit(process, connections);
    }
  }
}

// Both ends log a connection over the network, so each end counts only for itself. Only the sender logs one over
// NVLink.
void add_linked_hosts(const PlacedProcess& process, const Connections& connections, Run& run) {
  const bool over_network = connections.transport == "NET";
  for (const int peer : connections.peers) {
    const auto other = process.renumbered ? run.host_of_rank.end() : run.host_of_rank.find(peer);
    const bool placed = other != run.host_of_rank.end();
    if (placed ? other->second == process.host : !over_network && connections.network != "MNNVL") continue;
    run.point_to_point.linked_hosts.insert(process.host);
    if (placed && !over_network) run.point_to_point.linked_hosts.insert(other->second);
  }
}

}  // namespace

void summarize_point_to_point(const std::vector<PlacedProcess>& processes, Run& run) {
  PointToPoint& summary = run.point_to_point;
  std::set<int>& connected = summary.network_ranks;
  std::set<int> named_peers;
  std::map<int, std::set<int>> receiving_nics;
  for_each_point_to_point(processes, [&](const PlacedProcess& process, const Connections& connections) {
    add_linked_hosts(process, connections, run);
    if (connections.transport != "NET") return;
    if (connections.proxied && !summary.relayed) summary.relayed = connections.quote;
    if (process.renumbered) {
      connected.insert(process.ranks.begin(), process.ranks.end());
      return;
    }
    connected.insert(connections.rank);
    named_peers.insert(connections.peers.begin(), connections.peers.end());
    if (connections.receives) receiving_nics[connections.rank].insert(connections.device);
  });
  std::ranges::set_difference(named_peers, connected, std::back_inserter(summary.awaited_ranks));
  for_each_point_to_point(processes, [&](const PlacedProcess& process, const Connections& connections) {
    if (connections.transport != "NET" || !connections.sends || process.renumbered) return;
    summary.crosses_rails = summary.crosses_rails || std::ranges::any_of(connections.peers, [&](int peer) {
                              const auto nics = receiving_nics.find(peer);
                              return nics != receiving_nics.end() && !nics->second.contains(connections.device);
                            });
  });
}

}  // namespace fabricgate::judge
