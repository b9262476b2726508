// Names the ranks that a hung job waits for, from the reports of NCCL's RAS.
#include <fmt/format.h>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/hang/suspects.hpp"

namespace fabricgate::judge {
namespace {

using Levels = std::map<std::int64_t, RasLevel>;
using RasProcess = std::pair<std::string, std::uint64_t>;

// How many of one collective all the ranks have launched. It only grows while a job runs.
double progress_of(const Levels& levels) {
  double total = 0;
  for (const auto& [count, level] : levels) total += static_cast<double>(count) * level.ranks;
  return total;
}

// A communicator whose ranks have launched different numbers of operations.
struct Imbalance {
  const RasCommunicator* communicator = nullptr;
  bool repeated = false;  // another query found the same counts
};

// The counts of a running job differ at any moment. They show a hang only if they stop changing.
std::optional<Imbalance> find_imbalance(const std::vector<const RasCommunicator*>& queries) {
  std::map<std::string, double> furthest;
  for (const RasCommunicator* query : queries) {
    for (const auto& [collective, levels] : query->counts)
      furthest[collective] = std::max(furthest[collective], progress_of(levels));
  }
  const auto is_latest = [&](const RasCommunicator* query) {
    return std::ranges::any_of(query->counts, [](const auto& entry) { return entry.second.size() > 1; }) &&
           std::ranges::all_of(query->counts,
                               [&](const auto& entry) { return progress_of(entry.second) == furthest[entry.first]; });
  };
  const auto latest = std::ranges::count_if(queries, is_latest);
  if (latest == 0 || (latest == 1 && queries.size() > 1)) return std::nullopt;
  return Imbalance{*std::ranges::find_if(queries, is_latest), latest > 1};
}

// A text report lists only a minority, which may be the ranks that are ahead.
std::set<int> ranks_of_lowest(const Levels& levels, const RasCommunicator& communicator) {
  std::set<int> ranks;
  for (const RasRank& rank : levels.begin()->second.listed) ranks.insert(rank.rank);
  if (!ranks.empty()) return ranks;
  std::size_t size = communicator.missing.size();
  for (const auto& [count, level] : levels) size += static_cast<std::size_t>(level.ranks);
  for (int rank = 0; rank < static_cast<int>(std::min<std::size_t>(size, max_hosts * 16)); ++rank) ranks.insert(rank);
  for (const RasRank& rank : communicator.missing) ranks.erase(rank.rank);
  for (const auto& [count, level] : levels) {
    for (const RasRank& rank : level.listed) ranks.erase(rank.rank);
  }
  return std::ssize(ranks) == levels.begin()->second.ranks ? ranks : std::set<int>();
}

class RasAccount {
 public:
  RasAccount(const std::vector<RasReport>& reports, const std::map<std::string, std::string>& host_names)
      : host_names_(host_names) {
    for (const RasReport& report : reports) {
      // Sibling communicators can share a hash. Each report lists them in the same order.
      std::map<std::string_view, int> siblings;
      for (const RasCommunicator& communicator : report.communicators)
        queries_[{communicator.hash, siblings[communicator.hash]++}].push_back(&communicator);
    }
  }

  std::optional<LocatedHang> tell() {
    std::vector<Imbalance> imbalances;
    const RasCommunicator* incomplete = nullptr;
    for (const auto& [hash, queries] : queries_) {
      if (const auto imbalance = find_imbalance(queries)) imbalances.push_back(*imbalance);
      const RasCommunicator* last = queries.back();
      if (!last->missing.empty() && (incomplete == nullptr || size_of(*last) > size_of(*incomplete))) incomplete = last;
    }
    if (incomplete != nullptr) return missing(*incomplete);
    if (imbalances.empty()) return std::nullopt;
    for (const Imbalance& imbalance : imbalances) note_waiting(*imbalance.communicator);
    // Prefer the communicator whose slowest ranks wait nowhere else, and then the largest, whose numbers are the job's.
    return behind(std::ranges::max(imbalances, {}, [&](const Imbalance& one) {
      return std::tuple(one.repeated, !idle_laggards(*one.communicator).empty(), size_of(*one.communicator));
    }));
  }

 private:
  static std::size_t size_of(const RasCommunicator& communicator) {
    std::size_t size = communicator.missing.size();
    if (communicator.counts.empty()) return size;
    for (const auto& [count, level] : communicator.counts.begin()->second)
      size += static_cast<std::size_t>(level.ranks);
    return size;
  }

  template <class Visit>
  static void for_each_rank(const RasCommunicator& communicator, Visit visit) {
    std::ranges::for_each(communicator.missing, visit);
    for (const auto& [collective, levels] : communicator.counts) {
      for (const auto& [count, level] : levels) std::ranges::for_each(level.listed, visit);
    }
  }

  // A rank that is ahead of others waits for them.
  void note_waiting(const RasCommunicator& communicator) {
    for (const auto& [collective, levels] : communicator.counts) {
      for (auto level = std::next(levels.begin()); level != levels.end(); ++level) {
        for (const RasRank& rank : level->second.listed) waiting_[{rank.node, rank.process}].insert(&communicator);
      }
    }
  }

  std::set<int> idle_laggards(const RasCommunicator& communicator) const {
    std::set<int> ranks;
    for (const auto& [collective, levels] : communicator.counts) {
      if (levels.size() > 1) ranks.merge(ranks_of_lowest(levels, communicator));
    }
    for_each_rank(communicator, [&](const RasRank& rank) {
      const auto waits = waiting_.find({rank.node, rank.process});
      if (rank.process != 0 && waits != waiting_.end() && waits->second != std::set{&communicator})
        ranks.erase(rank.rank);
    });
    return ranks;
  }

  std::string suspect(const RasCommunicator& communicator, const std::set<int>& ranks, LocatedHang& located) const {
    HostOfRank hosts;
    for_each_rank(communicator, [&](const RasRank& rank) {
      if (rank.node.empty()) return;
      const auto name = host_names_.find(rank.node);
      located.hosts.insert(hosts[rank.rank] = name == host_names_.end() ? rank.node : name->second);
    });
    located.hang.group = communicator.hash;
    located.evidence = {communicator.quote};
    return name_suspects(ranks, hosts, located.hang);
  }

  LocatedHang missing(const RasCommunicator& communicator) const {
    LocatedHang located{.hang = {.kind = HangKind::missing}};
    std::set<int> ranks;
    for (const RasRank& rank : communicator.missing) ranks.insert(rank.rank);
    located.message = suspect(communicator, ranks, located) + " of communicator " + communicator.hash +
                      " did not answer NCCL's RAS, and may have died or frozen";
    return located;
  }

  LocatedHang behind(const Imbalance& imbalance) const {
    const RasCommunicator& communicator = *imbalance.communicator;
    LocatedHang located{.hang = {.kind = HangKind::behind, .confirmed = imbalance.repeated}};
    std::set<int> ranks = idle_laggards(communicator);
    std::set<std::set<int>> laggards;
    std::vector<std::string> parts;
    for (const auto& [collective, levels] : communicator.counts) {
      if (levels.size() < 2) continue;
      Call call;
      name_call(call, collective, "");
      const std::set<int> lowest = ranks_of_lowest(levels, communicator);
      // The most ranks wait in the operation that the fewest lack.
      if (laggards.empty() || lowest.size() < std::ranges::min(laggards, {}, &std::set<int>::size).size()) {
        located.hang.operation = call.operation == "collective" ? std::nullopt : std::optional(call.operation);
        located.hang.sequence = levels.begin()->first + 1;
      }
      laggards.insert(lowest);
      parts.push_back(fmt::format("{} launched {} {} operations, and others {}",
                                  counted(levels.begin()->second.ranks, "rank"), levels.begin()->first, call.operation,
                                  levels.rbegin()->first));
    }
    // Ranks that lack one collective and lead in another called different operations.
    const std::set<int> fewest = std::ranges::min(laggards, {}, &std::set<int>::size);
    const bool differ =
        std::ranges::any_of(laggards, [&](const auto& set) { return !std::ranges::includes(set, fewest); });
    if (differ) located.hang.kind = HangKind::mismatch;
    if (differ || ranks.empty()) ranks = fewest;
    const std::string named = suspect(communicator, ranks, located);
    if (ranks.empty()) located.hang.kind = HangKind::unknown;
    located.message = fmt::format("{} {} in communicator {}: {}", ranks.empty() ? "some ranks" : named,
                                  differ ? "called other operations than the rest" : "fell behind", communicator.hash,
                                  join(parts, "; "));
    return located;
  }

  const std::map<std::string, std::string>& host_names_;
  std::map<std::pair<std::string, int>, std::vector<const RasCommunicator*>> queries_;
  std::map<RasProcess, std::set<const RasCommunicator*>> waiting_;  // the communicators in which each process waits
};

}  // namespace

std::optional<LocatedHang> locate_hang(const std::vector<RasReport>& reports,
                                       const std::map<std::string, std::string>& host_names) {
  return RasAccount(reports, host_names).tell();
}

}  // namespace fabricgate::judge
