#include "judge/verdict/gpu_paths.hpp"

#include <tuple>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "judge/verdict/nics.hpp"
#include "judge/verdict/similar_hosts.hpp"

namespace fabricgate::judge {
namespace {

// A slow path between a host's GPUs, and the fast path that a similar host may use instead.
struct SlowAndFast {
  std::optional<Quote> HostLog::* slow;
  std::optional<Quote> HostLog::* fast;
  const char* slow_words;
  const char* fast_words;
};

constexpr std::array gpu_to_gpu_paths{
    SlowAndFast{&HostLog::pcie_ring, &HostLog::nvlink_ring, "over PCIe", "NVLink"},
    SlowAndFast{&HostLog::shared_memory, &HostLog::peer_to_peer, "through host memory", "P2P"}};

// Tracks whether all, some or none of a set of network paths use GPUDirect.
class Paths {
 public:
  void add(const NetPath& path) { (path.gdr ? with_ : without_) = true; }
  bool all_have_gdr() const { return with_ && !without_; }
  bool none_has_gdr() const { return !with_; }

 private:
  bool with_ = false;
  bool without_ = false;
};

// Hosts at different positions in NCCL's tree have different connections. So compare a path only with paths of the same
// kind: the same local rank, direction and NIC, where `any` is a wildcard. Direction matters because older GPUs receive
// with GPUDirect but send without it.
using PathKind = std::tuple<int, bool, int>;
constexpr int any = -1;
constexpr PathKind whole_host{any, false, any};

int local_rank(const HostLog& host, int rank) {
  return static_cast<int>(std::ranges::lower_bound(host.ranks, rank) - host.ranks.begin());
}

std::vector<PathKind> kinds_of(const HostLog& host, const NetPath& path) {
  if (!std::ranges::binary_search(host.ranks, path.rank)) return {};
  const int rank = local_rank(host, path.rank);
  std::vector<PathKind> kinds{{rank, path.sends, path.nic}, {rank, path.sends, any}};
  if (host.all_ranks_connected) kinds.push_back(whole_host);
  return kinds;
}

std::map<PathKind, Paths> paths_by_kind(const HostLog& host) {
  std::map<PathKind, Paths> paths;
  for (const NetPath& path : host.net_paths) {
    for (const PathKind& kind : kinds_of(host, path)) paths[kind].add(path);
  }
  return paths;
}

// `host_with_gdr` maps each kind of path to a similar host on which every path of that kind uses GPUDirect.
std::optional<Finding> find_lost_gdr(const NamedHost& host, const std::map<PathKind, std::string>& host_with_gdr) {
  const std::map<PathKind, Paths> own = paths_by_kind(host.log);
  Finding finding{.id = "gdr.partial"_id, .node = host.name};
  std::set<int> ranks;
  std::string similar;
  for (const NetPath& path : host.log.net_paths) {
    for (const PathKind& kind : kinds_of(host.log, path)) {
      if (!own.at(kind).none_has_gdr() || !host_with_gdr.contains(kind)) continue;
      if (ranks.empty()) {
        similar = host_with_gdr.at(kind);
        finding.evidence = {path.quote};
      }
      ranks.insert(local_rank(host.log, path.rank));
    }
  }
  if (ranks.empty()) return std::nullopt;
  finding.message = fmt::format("GPUDirect RDMA is off on local {}, but a similar host, {}, has it there",
                                name_ranks({ranks.begin(), ranks.end()}), similar);
  return finding;
}

std::vector<Finding> find_hosts_without_gdr(const Run& run, const Judgement& judgement) {
  // Do not use a faulty host as the reference. A fault reroutes its rings, which may give it GPUDirect on paths where
  // healthy hosts have none.
  std::set<std::string> faulty;
  for (const Finding& finding : judgement.findings) {
    if (finding.severity == Severity::error && finding.node) faulty.insert(*finding.node);
  }
  const auto ports = compute_ports(run);
  std::vector<Finding> findings;
  for (const HostGroup& similar : similar_hosts(run)) {
    std::map<std::size_t, HostGroup> by_port_count;
    for (const NamedHost& host : similar) by_port_count[ports.at(host.name).size()].push_back(host);
    for (const auto& [count, group] : by_port_count) {
      std::map<PathKind, std::string> host_with_gdr;
      for (const NamedHost& host : group) {
        if (faulty.contains(host.name)) continue;
        for (const auto& [kind, paths] : paths_by_kind(host.log)) {
          if (paths.all_have_gdr()) host_with_gdr.try_emplace(kind, host.name);
        }
      }
      for (const NamedHost& host : group) {
        if (auto finding = find_lost_gdr(host, host_with_gdr)) findings.push_back(std::move(*finding));
      }
    }
  }
  return findings;
}

}  // namespace

void judge_paths_within_hosts(const Run& run, Judgement& judgement) {
  // Do not compare hosts if the benchmark broke before its first row. A host that looks healthy may have stopped just
  // before it would have logged the slow path too.
  if (run.table && run.table->rows.empty()) return;
  for (const HostGroup& group : similar_hosts(run)) {
    std::set<std::string> reported;
    for (const SlowAndFast& path : gpu_to_gpu_paths) {
      const auto similar = std::ranges::find_if(group, [&](const NamedHost& host) {
        return host.log.all_ranks_connected && host.log.*path.fast && !(host.log.*path.slow);
      });
      if (similar == group.end()) continue;
      for (const NamedHost& host : group) {
        if (!(host.log.*path.slow) || !reported.insert(host.name).second) continue;
        judgement.findings.push_back(
            {.id = "gpu.slow-path"_id,
             .node = host.name,
             .message = fmt::format("this host's GPUs reach each other {}, but those of a similar host, {}, use {}",
                                    path.slow_words, similar->name, path.fast_words),
             .evidence = {*(host.log.*path.slow), *(similar->log.*path.fast)}});
      }
    }
  }
}

void judge_gdr(const Run& run, bool expected, Judgement& judgement) {
  TransportResult& transport = judgement.check.transport;
  std::uint64_t all = 0;
  std::uint64_t direct = 0;
  for (const Route& route : run.evidence.routes) {
    all += goes_through_nic(route.transport) ? route.connections : 0;
    direct += route.with_gdr;
  }
  if (all == 0) return;
  transport.gdr = direct == all ? "on" : direct == 0 ? "off" : "partial";
  transport.gdr_share = static_cast<double>(direct) / static_cast<double>(all);
  transport.ranks_without_gdr = run.ranks_lacking_gdr;
  if (direct == all || !expected) return;
  if (const auto faults = find_hosts_without_gdr(run, judgement); !faults.empty()) return judgement.add(faults);
  Finding finding{.id = direct == 0 ? "gdr.off"_id : "gdr.partial"_id,
                  .severity = Severity::warning,
                  .message = "no network connection uses GPUDirect RDMA, so all data passes through host memory",
                  .evidence = run.quotes_lacking_gdr};
  if (direct != 0) {
    std::vector<std::string> hosts;
    for (const int rank : run.ranks_lacking_gdr) {
      if (run.host_of_rank.contains(rank)) hosts.push_back(run.host_of_rank.at(rank));
    }
    finding.message = fmt::format("{} of {} network connections lack GPUDirect RDMA, on {} ({})", all - direct, all,
                                  name_ranks(run.ranks_lacking_gdr), fold_hosts(hosts));
  }
  judgement.findings.push_back(finding);
}

}  // namespace fabricgate::judge
