#include "judge/hang/suspects.hpp"

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/hang/stalls.hpp"

namespace fabricgate::judge {
namespace {

// What one stall shows, from the most telling to the least.
enum class Reading { mismatch, behind, missing, stuck, unknown, waits_for_other_stall, nothing };

Reading reading_of(const Stall& stall, const JobRecord& job) {
  if (!stall.callers.empty()) return Reading::mismatch;
  if (!stall.behind.empty()) return Reading::behind;
  // If most ranks have no record, their files were left out.
  const std::size_t at_least = stall.members.size() - (stall.members_known ? 0 : 1);
  const bool few_missing = !job.lines_left_out && !stall.missing.empty() && 2 * stall.missing.size() <= at_least;
  const auto left_a_dump = [&](int rank) { return job.ranks.contains(rank) || job.unreadable.contains(rank); };
  if (few_missing && (stall.certain || !std::ranges::all_of(stall.missing, left_a_dump))) return Reading::missing;
  if (stall.missing.empty() && !stall.elsewhere.empty()) return Reading::waits_for_other_stall;
  if (!stall.certain) return Reading::nothing;
  return stall.members_known && stall.missing.empty() ? Reading::stuck : Reading::unknown;
}

std::string operation_of(const Stall& stall, std::string_view name) {
  const std::string group = stall.group.starts_with('#') ? stall.group.substr(1) : stall.group;
  return fmt::format("{} #{}{}", name.empty() ? "operation" : name, stall.call.sequence,
                     stall.group == default_group || group.empty() ? "" : " of process group " + group);
}

std::string who_waits(const Stall& stall) {
  const bool has_peers = stall.call.point_to_point && stall.members.size() > stall.waiting.size();
  return fmt::format("{} {} in {}{}", name_ranks(stall.waiting), stall.waiting.size() == 1 ? "waits" : "wait",
                     operation_of(stall, stall.call.operation),
                     has_peers ? " for " + name_ranks({stall.members.begin() + 1, stall.members.end()}) : "");
}

// All the ranks but those of the one largest set. With no such set, all of them.
std::set<int> minority_of(const std::vector<const std::vector<int>*>& sets) {
  const std::size_t most = std::ranges::max(sets, {}, &std::vector<int>::size)->size();
  const bool is_tie = std::ranges::count(sets, most, &std::vector<int>::size) > 1;
  std::set<int> ranks;
  for (const std::vector<int>* set : sets) {
    if (is_tie || set->size() != most) ranks.insert(set->begin(), set->end());
  }
  return ranks;
}

// Drops the stalls that no other waits for, which leaves those in a circle.
std::vector<const Stall*> in_a_circle(std::vector<const Stall*> stalls) {
  std::map<int, const Stall*> stall_of_rank;
  for (const Stall* stall : stalls) {
    for (const int rank : stall->waiting) stall_of_rank[rank] = stall;
  }
  std::map<const Stall*, int> waiters;
  for (const Stall* stall : stalls) {
    for (const int rank : stall->elsewhere) ++waiters[stall_of_rank[rank]];
  }
  const auto is_free = [&](const Stall* stall) { return waiters[stall] == 0; };
  std::vector<const Stall*> free;
  std::ranges::copy_if(stalls, std::back_inserter(free), is_free);
  for (std::size_t next = 0; next < free.size(); ++next) {
    for (const int rank : free[next]->elsewhere) {
      if (const Stall* other = stall_of_rank[rank]; --waiters[other] == 0 && other != nullptr) free.push_back(other);
    }
  }
  std::erase_if(stalls, is_free);
  return stalls;
}

// Turns the stalls that have the most telling reading into one account of the hang.
class Account {
 public:
  Account(std::vector<const Stall*> stalls, const JobRecord& job, const HostOfRank& hosts)
      : stalls_(std::move(stalls)), main_(*stalls_.front()), job_(job), hosts_(hosts) {}

  LocatedHang tell(Reading reading) {
    Hang& hang = located_.hang;
    hang = {.sequence = main_.call.sequence, .group = main_.group};
    if (!main_.call.operation.empty()) hang.operation = main_.call.operation;
    switch (reading) {
      case Reading::mismatch:
        mismatch();
        break;
      case Reading::behind:
        behind();
        break;
      case Reading::missing:
        missing();
        break;
      case Reading::stuck:
        stuck();
        break;
      case Reading::waits_for_other_stall:
        deadlock();
        break;
      default:
        unknown();
    }
    quote(hang.ranks);
    quote(main_.waiting);
    for (const int rank : main_.members) {
      if (const auto host = hosts_.find(rank); host != hosts_.end()) located_.hosts.insert(host->second);
    }
    return located_;
  }

 private:
  static constexpr std::size_t most_listed = 3;

  std::set<int> of_all_stalls(std::vector<int> Stall::* ranks) const {
    std::set<int> all;
    for (const Stall* stall : stalls_) all.insert((stall->*ranks).begin(), (stall->*ranks).end());
    return all;
  }

  std::string suspect(HangKind kind, const std::set<int>& ranks) {
    located_.hang.kind = kind;
    return name_suspects(ranks, hosts_, located_.hang);
  }

  void quote(const std::vector<int>& ranks) {
    const auto found = std::ranges::find_if(ranks, [&](int rank) { return job_.ranks.contains(rank); });
    if (found == ranks.end()) return;
    const Quote& source = job_.ranks.at(*found).source;
    if (located_.evidence.empty() || located_.evidence.front().text != source.text) located_.evidence.push_back(source);
  }

  void mismatch() {
    std::vector<const std::vector<int>*> sets;
    std::multimap<std::size_t, std::string> calls;
    for (const auto& [call, ranks] : main_.callers) {
      sets.push_back(&ranks);
      calls.emplace(ranks.size(), name_ranks(ranks) + " called " + call);
    }
    suspect(HangKind::mismatch, minority_of(sets));
    std::vector<std::string> parts;
    for (const auto& [count, call] : calls) {
      if (parts.size() < most_listed || count == calls.rbegin()->first) parts.push_back(call);
    }
    parts.resize(std::min(parts.size(), most_listed + 1));
    located_.message = "the ranks disagree about " + operation_of(main_, "") + ": " + join(parts, "; ");
  }

  void behind() {
    const std::string ranks = suspect(HangKind::behind, of_all_stalls(&Stall::behind));
    located_.message = main_.behind_on_gpu
                           ? ranks + " called the operation, but the GPU never started it: " + who_waits(main_)
                           : ranks + " fell behind: " + who_waits(main_);
    if (!main_.missing.empty()) located_.message += ". The input has no record of " + name_ranks(main_.missing);
  }

  void missing() {
    const std::string ranks = suspect(HangKind::missing, of_all_stalls(&Stall::missing));
    const auto is_damaged = [&](int rank) { return job_.unreadable.contains(rank); };
    located_.message = std::ranges::all_of(located_.hang.ranks, is_damaged)
                           ? "the dump of " + ranks + " cannot be read, and every other rank is accounted for: "
                           : ranks + " left no record, and may be busy, frozen or dead: ";
    located_.message += who_waits(main_);
  }

  void stuck() {
    // The ranks that finished now wait for the others, in the next operation.
    const std::set<int> unfinished(main_.waiting.begin(), main_.waiting.end());
    const bool few = unfinished.size() <= main_.finished.size();
    const std::string ranks = suspect(HangKind::stuck, few ? unfinished : std::set<int>());
    const std::string ending = few                      ? ranks + " never"
                               : main_.finished.empty() ? "none"
                                                        : "only " + name_ranks(main_.finished);
    located_.message = fmt::format("{} all entered {}, and {} finished it. That points at the fabric or a GPU",
                                   name_ranks(main_.members), operation_of(main_, main_.call.operation), ending);
  }

  void deadlock() {
    std::vector<const std::vector<int>*> sets;
    std::vector<std::string> parts;
    for (const Stall* stall : stalls_) {
      sets.push_back(&stall->waiting);
      if (parts.size() < most_listed) parts.push_back(who_waits(*stall));
    }
    suspect(HangKind::mismatch, minority_of(sets));
    located_.message = "the ranks wait for each other: " + join(parts, "; ");
  }

  void unknown() {
    located_.message = who_waits(main_) + ", but the input " +
                       (main_.missing.empty() ? "does not show which other ranks take part"
                                              : "has no record of " + name_ranks(main_.missing));
    if (job_.lines_left_out) located_.message += ". Ray left out repeated lines; set RAY_DEDUP_LOGS=0 to keep them";
  }

  std::vector<const Stall*> stalls_;
  const Stall& main_;
  const JobRecord& job_;
  const HostOfRank& hosts_;
  LocatedHang located_;
};

}  // namespace

std::string name_suspects(const std::set<int>& ranks, const HostOfRank& hosts, Hang& hang) {
  std::set<std::string> nodes;
  for (const int rank : ranks) {
    if (const auto host = hosts.find(rank); host != hosts.end()) nodes.insert(host->second);
  }
  hang.ranks.assign(ranks.begin(), ranks.end());
  hang.nodes.assign(nodes.begin(), nodes.end());
  return name_ranks(hang.ranks) + (nodes.empty() ? "" : " on " + fold_hosts(hang.nodes));
}

std::optional<LocatedHang> locate_hang(const JobRecord& job, const HostOfRank& hosts) {
  const std::vector<Stall> stalls = find_stalls(job);
  std::map<Reading, std::vector<const Stall*>> by_reading;
  for (const Stall& stall : stalls) by_reading[reading_of(stall, job)].push_back(&stall);
  if (by_reading.empty() || by_reading.begin()->first == Reading::nothing) return std::nullopt;
  auto& [reading, telling] = *by_reading.begin();
  std::ranges::stable_sort(telling, std::greater(), [](const Stall* stall) { return stall->waiting.size(); });
  if (reading == Reading::waits_for_other_stall) {
    if (const auto circle = in_a_circle(telling); !circle.empty()) return Account(circle, job, hosts).tell(reading);
    if (!telling.front()->certain) return std::nullopt;
    return Account(telling, job, hosts).tell(Reading::unknown);
  }
  return Account(telling, job, hosts).tell(reading);
}

}  // namespace fabricgate::judge
