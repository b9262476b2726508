#include "judge/logs/host_summary.hpp"

namespace fabricgate::judge {
namespace {

using Processes = std::vector<const PlacedProcess*>;

void keep_first(std::optional<Quote>& kept, const std::optional<Quote>& seen) {
  if (!kept) kept = seen;
}

Progress progress_of(const ProcessLog& log) {
  if (!log.completed_ranks.empty() || !log.connections.empty()) return Progress::connected;
  if (log.network_line) return Progress::chose_network;
  return log.interface ? Progress::found_interface : Progress::unknown;
}

void add_connections(const PlacedProcess& process, HostLog& host) {
  // A smaller communicator has its own rank numbers. They map to a job-wide rank only if the process has one GPU.
  if (process.renumbered && process.ranks.size() != 1) return;
  for (const Connections& connections : process.log->connections) {
    if (connections.transport == "P2P" && !host.peer_to_peer) host.peer_to_peer = connections.quote;
    if (connections.transport == "SHM" && !host.shared_memory) host.shared_memory = connections.quote;
    if (!goes_through_nic(connections.transport)) continue;
    for (const bool sends : {true, false}) {
      if (!(sends ? connections.sends : connections.receives)) continue;
      host.net_paths.push_back({.rank = process.renumbered ? process.ranks.front() : connections.rank,
                                .nic = connections.device,
                                .sends = sends,
                                .gdr = connections.gdr,
                                .quote = connections.gdr ? Quote() : connections.quote});
    }
  }
}

// Each process may see only its own NIC. So the host's port list counts as complete only if every rank logged a list,
// or if more than half did and their lists are identical.
void add_ports(const Processes& processes, HostLog& host) {
  std::size_t listing_ranks = 0;
  bool same_list = true;
  for (const PlacedProcess* process : processes) {
    const ProcessLog& log = *process->log;
    const std::vector<ListedPort> ports = uses_verbs(log.network) ? log.devices.ports() : std::vector<ListedPort>();
    if (ports.empty()) continue;
    if (ports.size() > host.longest_list.size()) host.longest_list = ports;
    listing_ranks += process->ranks.size();
    same_list = same_list && (host.ports.empty() || host.ports == ports);
    for (const ListedPort& port : ports) {
      if (std::ranges::none_of(host.ports, [&](const ListedPort& known) { return is_same_port(known, port); }))
        host.ports.push_back(port);
    }
    host.list_is_full = host.list_is_full || log.devices.is_full();
    keep_first(host.port_list, log.devices.line());
  }
  const bool whole = listing_ranks >= host.ranks.size() || (same_list && 2 * listing_ranks > host.ranks.size());
  if (!whole || !host.all_ranks_known) host.ports.clear();
}

void add_processes(const Processes& processes, HostLog& host) {
  for (const PlacedProcess* process : processes) {
    const ProcessLog& log = *process->log;
    host.all_ranks_known = host.all_ranks_known || log.local_ranks == std::ssize(host.ranks);
    host.progress = std::max(host.progress, progress_of(log));
    host.settings.insert(log.settings.begin(), log.settings.end());
    if (!host.interface && log.interface) host.interface = *log.interface;
    if (!host.nccl_version && log.nccl_version) {
      host.nccl_version = log.nccl_version;
      host.version_line = *log.version_line;
    }
    host.unopened.insert(log.unopened.begin(), log.unopened.end());
    keep_first(host.nvlink_ring, log.nvlink_ring);
    keep_first(host.pcie_ring, log.pcie_ring);
    add_connections(*process, host);
    if (host.unused_plugin) continue;
    host.unused_plugin = log.plugin.unused(log.network);
    if (host.unused_plugin) host.unused_plugin->quotes.push_back(*log.network_line);
  }
  add_ports(processes, host);
}

}  // namespace

void summarize_hosts(const std::vector<PlacedProcess>& processes, Run& run) {
  const bool all_placed = run.evidence.ranks == std::ssize(run.host_of_rank) && !run.repeats_ranks;
  for (const auto& [rank, name] : run.host_of_rank) run.host_logs[name].ranks.push_back(rank);
  // Where communicators on different hosts use the same rank numbers, `host_of_rank` has only one of those hosts.
  std::map<std::string, std::set<int>> unplaced;
  for (const PlacedProcess& process : processes) {
    if (!process.host.empty() && !process.ranks.empty() && !run.host_logs.contains(process.host))
      unplaced[process.host].insert(process.ranks.begin(), process.ranks.end());
  }
  for (const auto& [name, ranks] : unplaced) run.host_logs[name].ranks.assign(ranks.begin(), ranks.end());
  for (auto& [name, host] : run.host_logs) {
    host.all_ranks_known = all_placed;
    host.all_ranks_connected = std::ranges::all_of(
        host.ranks, [&](int rank) { return std::ranges::binary_search(run.connected_ranks, rank); });
    if (run.table && run.table->ranks.contains(host.ranks.front()))
      host.gpu_model = run.table->ranks.at(host.ranks.front()).device_name;
  }
  std::map<std::string, Processes> of_host;
  for (const PlacedProcess& process : processes) {
    if (!process.host.empty()) of_host[process.host].push_back(&process);
  }
  for (const auto& [name, own] : of_host) add_processes(own, run.host_logs[name]);
}

}  // namespace fabricgate::judge
