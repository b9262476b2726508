#include "judge/logs/summary.hpp"

#include <tuple>

#include "judge/logs/collective.hpp"
#include "judge/logs/host_summary.hpp"
#include "judge/logs/point_to_point.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t quotes_kept = 2;

template <class Items>
void sort_unique(Items& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

class Summary {
 public:
  Summary(const std::vector<const ProcessLog*>& processes, Run& run)
      : processes_(processes), run_(run), collective_(collective_of(run).value_or(Collective::all_reduce)) {
    if (run.table) {
      group_size_ = group_size(*run.table);
      for (const auto& [rank, line] : run.table->ranks) {
        run.host_of_rank[rank] = line.host;
        listed_ranks_[{short_name(line.host), line.process}].push_back(rank);
        split_ = split_ || line.group != 0;
      }
    }
    for (const ProcessLog* process : processes) {
      world_size_ = std::max(world_size_, process->world_size);
      any_completed_ = any_completed_ || !process->completed_ranks.empty();
      run.logs_info = run.logs_info || process->logs_info;
    }
  }

  void add_processes() {
    for (const ProcessLog* process : processes_) place_ranks(*process);
    for (const ProcessLog* process : processes_) {
      const std::vector<int> ranks = ranks_of(*process);
      const bool by_rank = !ranks.empty() && !run_.repeats_ranks;
      const std::string host = by_rank ? host_of(ranks.front()).value_or(process->host) : process->host;
      for (const Connections& connections : process->connections) add_connections(*process, host, ranks, connections);
      placed_.push_back({.log = process, .host = host, .ranks = ranks, .renumbered = is_renumbered(*process)});
      add_clique(*process, ranks);
      add_chosen_network(*process, host);
      for (const auto& [pattern, quote] : process->pattern_matches)
        run_.pattern_matches.push_back({.pattern = *pattern, .host = host, .ranks = ranks, .quote = quote});
      for (const auto& [wording, warning] : process->warnings) {
        Warning& placed = run_.warnings.emplace_back(warning);
        placed.host = host;
        placed.ranks = ranks;
        placed.speaker.process = process->id;
        placed.survived = warning.last_line < process->progress_line;
      }
      run_.settings.insert(process->settings.begin(), process->settings.end());
      speeds_[host].merge(process->devices.speeds());
      if (!run_.driver_version) run_.driver_version = process->driver_version;
      add_algorithms(*process);
      Evidence& evidence = run_.evidence;
      if (!evidence.nccl_version) evidence.nccl_version = process->nccl_version;
      if (process->world_size == world_size_ && process->nccl_nodes) evidence.nccl_nodes = process->nccl_nodes;
      if (process->nvls_channels) {
        evidence.nvls_channels = std::min(*process->nvls_channels, evidence.nvls_channels.value_or(INT32_MAX));
      }
    }
  }

  // Call this after add_processes: it needs the NCCL version, which may be in the log of only one process.
  void add_distances() {
    if (!run_.evidence.nccl_version) return;
    for (const ProcessLog* process : processes_) {
      if (is_renumbered(*process)) continue;
      for (const Connections& connections : process->connections) {
        if (is_idle(connections)) continue;
        auto used = process->distances.of(connections, *run_.evidence.nccl_version);
        if (!used) continue;
        used->host = host_of(connections.rank).value_or(process->host);
        used->nic = join(process->devices.resolve(connections.device).names, "+");
        run_.distances.push_back(std::move(*used));
      }
    }
  }

  void add_link(const LinkNote& note, const Quote& quote) {
    const HostLink& link = note.link;
    const Route kind{.transport = "NET",
                     .network = "host",
                     .provider = link.provider,
                     .link_layer = link.link_layer,
                     .span = span_of(note.rank, {link.peer})};
    const std::string host = host_of(note.rank).value_or("");
    add_use(add_to_route(kind, link.connections, false, note.rank, host), host, {link.device}, quote);
    run_.logged_ranks.push_back(note.rank);
    run_.connected_ranks.push_back(note.rank);
  }

  void finish() {
    for (auto& [key, route] : routes_) {
      sort_unique(route.ranks);
      sort_unique(route.hosts);
      sort_unique(route.devices);
      if (route.quotes.empty()) route.quotes.push_back(idle_quotes_.at(&route));
      run_.evidence.routes.push_back(std::move(route));
    }
    for (auto& [key, clique] : cliques_) run_.evidence.cliques.push_back(std::move(clique));
    sort_unique(run_.logged_ranks);
    sort_unique(run_.connected_ranks);
    std::ranges::set_difference(named_peers_, run_.connected_ranks, std::back_inserter(run_.awaited_ranks));
    sort_unique(run_.ranks_lacking_gdr);
    count_ranks_and_hosts();
    place_speakers();
    summarize_hosts(placed_, run_);
    summarize_point_to_point(placed_, run_);
    // Each process may see only its own NIC, so the total rate is valid only if every rank has a log.
    const auto is_verbs = [](const Route& route) { return route.transport != "NET" || !route.link_layer.empty(); };
    if (run_.evidence.ranks != static_cast<int>(run_.logged_ranks.size()) ||
        !std::ranges::all_of(run_.evidence.routes, is_verbs))
      return;
    for (const auto& [host, ports] : speeds_) {
      double rate = 0;
      for (const auto& [port, speed] : ports) rate += speed / 8000.0;
      if (rate > run_.listed_rate_gbs.value_or(0)) run_.listed_rate_gbs = rate;
    }
  }

 private:
  std::optional<std::string> host_of(int rank) const {
    const auto found = run_.host_of_rank.find(rank);
    return found == run_.host_of_rank.end() ? std::nullopt : std::optional(found->second);
  }

  // Whether the rank numbers in the process's log differ from the job-wide ranks.
  bool is_renumbered(const ProcessLog& process) const {
    return split_ || run_.repeats_ranks || process.renumbered ||
           (process.world_size != 0 && process.world_size != world_size_);
  }

  // Older NCCL connects its rings and trees as it starts, though sends and receives never use them.
  bool is_idle(const Connections& connections) const {
    return traits_of(collective_).point_to_point && !connections.point_to_point;
  }

  void add_algorithms(const ProcessLog& process) {
    for (const auto& [operation, algorithms] : process.algorithms) {
      if (operation.collective.value_or(collective_) != collective_) continue;
      const int blocks = operation.one_block ? std::max(process.world_size, group_size_) : 1;
      run_.algorithms.try_emplace(operation.bytes * static_cast<std::uint64_t>(blocks), algorithms);
    }
  }

  std::vector<int> ranks_of(const ProcessLog& process) const {
    const auto listed = listed_ranks_.find({short_name(process.host), process.id});
    if (listed != listed_ranks_.end()) return listed->second;
    return process.world_size == world_size_ && !split_ ? process.ranks() : std::vector<int>();
  }

  void place_ranks(const ProcessLog& process) {
    const std::vector<int> ranks = ranks_of(process);
    for (const int rank : ranks) {
      if (!process.host.empty()) {
        const std::string& host = run_.host_of_rank.try_emplace(rank, process.host).first->second;
        run_.repeats_ranks = run_.repeats_ranks || (!run_.table && host != process.host && !is_fragment(process));
      }
      const bool completed =
          split_ ? process.completed_ranks.size() >= ranks.size() : process.completed_ranks.contains(rank);
      // Other output may have torn a rank's last line. The line before it shows as much, if other ranks completed.
      const bool torn = any_completed_ && ranks.size() == 1 && process.counted_channels && process.warnings.empty();
      if (completed || torn) run_.logged_ranks.push_back(rank);
    }
    if (!ranks.empty() || is_renumbered(process) || process.host.empty()) return;
    for (const Connections& connections : process.connections)
      run_.host_of_rank.try_emplace(connections.rank, process.host);
  }

  Span span_of(int rank, const std::vector<int>& peers) const {
    const auto own = host_of(rank);
    Span span = Span::within_host;
    for (const int peer : peers) {
      const auto other = host_of(peer);
      if (own && other && own != other) return Span::between_hosts;
      if (!own || !other) span = Span::unknown;
    }
    return span;
  }

  void add_connections(const ProcessLog& process, const std::string& host, const std::vector<int>& ranks,
                       const Connections& connections) {
    const bool renumbered = is_renumbered(process);
    const int rank = renumbered && !ranks.empty() && !has(ranks, connections.rank) ? ranks.front() : connections.rank;
    Route kind{.transport = connections.transport, .network = connections.network};
    kind.span = renumbered ? Span::unknown : span_of(rank, connections.peers);
    DeviceList::Device device;
    if (connections.transport == "NET") {
      if (uses_libfabric(kind.network)) {
        kind.provider = process.provider;
      } else if (uses_verbs(kind.network)) {
        device = process.devices.resolve(connections.device);
      }
      kind.link_layer = device.link_layer;
      if (!renumbered) named_peers_.insert(connections.peers.begin(), connections.peers.end());
    }
    if (goes_through_nic(connections.transport) && !connections.gdr) {
      run_.ranks_lacking_gdr.push_back(rank);
      if (run_.quotes_lacking_gdr.empty()) run_.quotes_lacking_gdr.push_back(connections.quote);
    }
    Route& route = add_to_route(kind, connections.count, connections.gdr, rank, host);
    if (is_idle(connections)) {
      idle_quotes_.try_emplace(&route, connections.quote);
    } else {
      add_use(route, host, device.names, connections.quote);
    }
    run_.connected_ranks.push_back(rank);
  }

  Route& add_to_route(const Route& kind, std::uint64_t count, bool gdr, int rank, const std::string& host) {
    const auto key = std::tuple(kind.transport, kind.network, kind.provider, kind.link_layer, kind.span);
    Route& route = routes_.try_emplace(key, kind).first->second;
    route.connections += count;
    route.with_gdr += gdr ? count : 0;
    route.ranks.push_back(rank);
    if (!host.empty() && (route.hosts.empty() || route.hosts.back() != host)) route.hosts.push_back(host);
    return route;
  }

  void add_use(Route& route, const std::string& host, const std::vector<std::string>& devices, const Quote& quote) {
    for (const std::string& device : devices) {
      run_.devices_of_host[host].insert(rdma_device_name(device));
      if (!has(route.devices, device)) route.devices.push_back(device);
    }
    if (route.quotes.size() < quotes_kept) route.quotes.push_back(quote);
  }

  void add_chosen_network(const ProcessLog& process, const std::string& host) {
    if (!process.network_line) return;
    std::vector<Route>& chosen = run_.chosen_networks;
    const auto is_same = [&](const Route& route) {
      return route.network == process.network && route.provider == process.provider;
    };
    auto same = std::ranges::find_if(chosen, is_same);
    if (same == chosen.end())
      same = chosen.insert(same, {.transport = "NET",
                                  .network = process.network,
                                  .provider = process.provider,
                                  .quotes = {*process.network_line}});
    same->hosts.push_back(host);
  }

  void add_clique(const ProcessLog& process, const std::vector<int>& ranks) {
    const Clique& own = process.clique;
    if (!own.multi_node && !own.size) return;
    Clique& clique = cliques_.try_emplace({own.multi_node, own.fabric_uuid, own.id, own.size}, own).first->second;
    clique.ranks.insert(clique.ranks.end(), ranks.begin(), ranks.end());
  }

  void count_ranks_and_hosts() {
    Evidence& evidence = run_.evidence;
    const int listed = run_.table && !run_.table->ranks.empty() ? run_.table->ranks.rbegin()->first + 1 : 0;
    if (listed != 0 || world_size_ != 0) evidence.ranks = std::max(listed, world_size_);
    std::set<std::string> hosts;
    for (const auto& [rank, host] : run_.host_of_rank) hosts.insert(short_name(host));
    // A rank's number holds only within its communicator, so count the hosts of the processes too.
    for (const PlacedProcess& process : placed_) {
      if (!run_.table && !process.host.empty() && process.log->world_size != 0 && !is_fragment(*process.log))
        hosts.insert(short_name(process.host));
    }
    const int seen = static_cast<int>(hosts.size());
    const bool spans_hosts =
        std::ranges::any_of(evidence.cliques, [](const Clique& one) { return one.multi_node == true; });
    const bool all_placed = evidence.ranks == static_cast<int>(run_.host_of_rank.size());
    if (!all_placed && evidence.nccl_nodes && !spans_hosts) {
      run_.hosts = std::max(seen, *evidence.nccl_nodes);
    } else if (all_placed) {
      run_.hosts = seen;
    }
    evidence.hosts = run_.hosts || seen < 2 ? run_.hosts : seen;
  }

  void place_speakers() {
    if (!run_.repeats_ranks) run_.framework_hosts.insert(run_.host_of_rank.begin(), run_.host_of_rank.end());
    std::multimap<std::uint64_t, const PlacedProcess*> by_id;
    for (const PlacedProcess& process : placed_) by_id.emplace(process.log->id, &process);
    const auto place = [&](const Speaker& speaker) {
      if (speaker.rank) {
        const auto host = run_.framework_hosts.find(*speaker.rank);
        run_.speakers[speaker] = {host == run_.framework_hosts.end() ? "" : host->second, {*speaker.rank}};
      } else if (speaker.process != 0 && by_id.count(speaker.process) == 1) {
        const PlacedProcess& process = *by_id.find(speaker.process)->second;
        run_.speakers[speaker] = {process.host, process.ranks};
      }
    };
    for (const PatternMatch& match : run_.pattern_matches) place(match.speaker);
    for (const Warning& error : run_.errors) place(error.speaker);
  }

  const std::vector<const ProcessLog*>& processes_;
  Run& run_;
  Collective collective_;
  std::vector<PlacedProcess> placed_;
  int world_size_ = 0;
  int group_size_ = 0;
  bool any_completed_ = false;
  bool split_ = false;  // NCCL_TESTS_SPLIT made several communicators
  std::map<std::pair<std::string, std::uint64_t>, std::vector<int>> listed_ranks_;
  std::map<std::tuple<std::string, std::string, std::string, std::string, Span>, Route> routes_;
  std::map<std::tuple<std::optional<bool>, std::string, std::string, std::optional<int>>, Clique> cliques_;
  std::map<const Route*, Quote> idle_quotes_;  // quoted only for a route that has no connection in use
  std::set<int> named_peers_;
  std::map<std::string, std::map<std::string, int>> speeds_;
};

}  // namespace

void summarize(const std::vector<const ProcessLog*>& processes, const std::vector<std::pair<LinkNote, Quote>>& links,
               Run& run) {
  run.evidence.engine = name_of(run.heading.engine);
  if (run.table && run.table->nccl_version) run.evidence.nccl_version = run.table->nccl_version;
  Summary summary(processes, run);
  summary.add_processes();
  summary.add_distances();
  for (const auto& [note, quote] : links) summary.add_link(note, quote);
  summary.finish();
}

}  // namespace fabricgate::judge
