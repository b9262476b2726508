#include "judge/hang/stalls.hpp"

#include <numeric>

#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

// The earliest call of a rank that has not finished. Its later calls may only be queued behind that one.
struct Wait {
  const std::string* group = nullptr;
  const Call* call = nullptr;
};

const Call* collective_at(const GroupRecord& group, std::int64_t sequence) {
  const auto found = std::ranges::find_if(
      group.calls, [&](const Call& call) { return !call.point_to_point && call.sequence == sequence; });
  return found == group.calls.end() ? nullptr : &*found;
}

// In these, one rank can finish before another has begun.
bool has_root(const Call& call) {
  return has(std::array<std::string_view, 4>{"broadcast", "reduce", "gather", "scatter"}, call.operation);
}

class StallFinder {
 public:
  explicit StallFinder(const JobRecord& job) : job_(job), everyone_(static_cast<std::size_t>(job.size)) {
    std::iota(everyone_.begin(), everyone_.end(), 0);
    for (const auto& [rank, record] : job.ranks) {
      for (const auto& [name, group] : record.groups) add_group(rank, name, group);
    }
    // A retired call did finish if another rank went on from it.
    std::erase_if(waits_, [&](const auto& entry) {
      const auto& [group, call] = entry.second;
      return call->state == CallState::retired && (call->point_to_point || call->sequence <= groups_[*group].passed);
    });
  }

  std::vector<Stall> find() {
    // Retired calls that nothing held up have finished too, which frees their ranks.
    const bool all_recorded = std::ssize(job_.ranks) == job_.size;
    for (const Stall& stall : stalls()) {
      const bool is_held_up = stall.certain || !stall.behind.empty() || !stall.elsewhere.empty() ||
                              !stall.missing.empty() || !stall.callers.empty();
      if (is_held_up || !(stall.members_known || all_recorded)) continue;
      for (const int rank : stall.waiting) waits_.erase(rank);
    }
    return stalls();
  }

 private:
  struct Group {
    std::vector<int> seen;       // the ranks that have a record of it
    std::int64_t passed = 0;     // the last collective that some rank is no longer in
    std::int64_t completed = 0;  // the last that surely finished on some rank
  };

  void add_group(int rank, const std::string& name, const GroupRecord& record) {
    Group& group = groups_[name];
    group.seen.push_back(rank);
    group.completed = std::max(group.completed, record.completed);
    for (const Call& call : record.calls) {
      if (call.state == CallState::finished) {
        if (!call.point_to_point) group.passed = std::max(group.passed, call.sequence);
      } else if (Wait& wait = waits_[rank]; wait.call == nullptr || call.order < wait.call->order) {
        wait = {&name, &call};
      }
    }
  }

  const std::vector<int>* listed_members(const std::string& group) const {
    const auto listed = job_.members.find(group);
    return group == default_group ? &everyone_ : listed == job_.members.end() ? nullptr : &listed->second;
  }

  const GroupRecord* record_of(int rank, const std::string& group) const {
    const auto& groups = job_.ranks.at(rank).groups;
    const auto found = groups.find(group);
    return found == groups.end() ? nullptr : &found->second;
  }

  std::vector<Stall> stalls() const {
    std::vector<Stall> found;
    std::map<std::string, const Call*> earliest;
    for (const auto& [rank, wait] : waits_) {
      if (wait.call->point_to_point) {
        found.push_back(stall_of_send(rank, wait));
      } else if (const Call*& call = earliest[*wait.group];
                 call == nullptr || std::pair(wait.call->sequence, wait.call->operation.empty()) <
                                        std::pair(call->sequence, call->operation.empty())) {
        call = wait.call;
      }
    }
    for (const auto& [group, call] : earliest) found.push_back(stall_of_collective(group, *call));
    return found;
  }

  Stall stall_of_send(int rank, const Wait& wait) const {
    Stall stall{.group = *wait.group, .call = *wait.call, .members = {rank}, .certain = true, .waiting = {rank}};
    const std::vector<int>* members = listed_members(stall.group);
    const auto in_job = [&](int peer) { return peer < std::ssize(*members) ? (*members)[peer] : -1; };
    if (members == nullptr) return stall;
    for (const int peer_in_group : wait.call->peers) {
      const int peer = in_job(peer_in_group);
      if (peer < 0) continue;
      stall.members.push_back(peer);
      stall.members_known = true;
      const auto other = waits_.find(peer);
      if (!job_.ranks.contains(peer)) {
        stall.missing.push_back(peer);
      } else if (other == waits_.end()) {
        stall.behind.push_back(peer);
      } else {
        const Call& its = *other->second.call;
        const bool is_with_rank =
            *other->second.group == stall.group && std::ranges::count(its.peers, rank, in_job) != 0;
        const bool both_send_or_receive =
            its.operation == stall.call.operation && !its.is_batch && !stall.call.is_batch;
        (is_with_rank && !both_send_or_receive ? stall.waiting : stall.elsewhere).push_back(peer);
      }
    }
    return stall;
  }

  Stall stall_of_collective(const std::string& group, const Call& call) const {
    const std::vector<int>* listed = listed_members(group);
    Stall stall{.group = group,
                .call = call,
                .members = listed != nullptr ? *listed : groups_.at(group).seen,
                .members_known = listed != nullptr && (job_.size_is_known || std::ssize(*listed) < job_.size)};
    std::map<std::int64_t, std::vector<int>> behind;  // by their last collective
    std::vector<int> not_started;
    bool any_running = false;
    for (const int rank : stall.members) {
      if (!job_.ranks.contains(rank)) {
        stall.missing.push_back(rank);
        continue;
      }
      const GroupRecord* record = record_of(rank, group);
      const std::int64_t enqueued = record != nullptr ? record->enqueued : call.sequence - 1;
      const auto wait = waits_.find(rank);
      const Call* waits_in = wait == waits_.end() ? nullptr : wait->second.call;
      if (waits_in != nullptr && *wait->second.group == group && !waits_in->point_to_point) {
        (waits_in->sequence == call.sequence ? stall.waiting : stall.finished).push_back(rank);
        stall.certain = stall.certain || waits_in->state != CallState::retired;
        if (waits_in->sequence != call.sequence) continue;
        any_running = any_running || waits_in->state == CallState::running;
        if (waits_in->state == CallState::queued) not_started.push_back(rank);
      } else if (waits_in != nullptr && (record == nullptr || record->completed < call.sequence)) {
        stall.elsewhere.push_back(rank);
      } else if (enqueued >= call.sequence) {
        stall.finished.push_back(rank);
      } else {
        (was_dumped_early(group, enqueued, stall.members) ? stall.missing : behind[enqueued]).push_back(rank);
      }
    }
    if (!behind.empty()) {
      // Ranks that are less far behind were held up by these.
      stall.behind = behind.begin()->second;
      name_first_missed(behind.begin()->first, stall);
    } else if (any_running && !not_started.empty()) {
      stall.behind = not_started;
      stall.behind_on_gpu = true;
      std::erase_if(stall.waiting, [&](int rank) { return waits_.at(rank).call->state == CallState::queued; });
    }
    if (stall.callers.empty()) compare_calls(stall.call.sequence, stall);
    return stall;
  }

  // If another rank has finished the rank's next collective, then the rank took part in it after its dump.
  bool was_dumped_early(const std::string& group, std::int64_t enqueued, const std::vector<int>& members) const {
    if (groups_.at(group).completed <= enqueued) return false;
    const auto [known, added] = has_root_.try_emplace({group, enqueued + 1}, false);
    if (const Call* next = added ? any_call_at(group, enqueued + 1, members) : nullptr) known->second = has_root(*next);
    return !known->second;
  }

  const Call* any_call_at(const std::string& group, std::int64_t sequence, const std::vector<int>& members) const {
    for (const int rank : members) {
      const GroupRecord* record = job_.ranks.contains(rank) ? record_of(rank, group) : nullptr;
      if (const Call* call = record == nullptr ? nullptr : collective_at(*record, sequence)) return call;
    }
    return nullptr;
  }

  // A rank that skipped a call is behind from then on, so its last call can be the one that differs.
  void name_first_missed(std::int64_t enqueued, Stall& stall) const {
    compare_calls(enqueued, stall);
    const Call* first_missed = any_call_at(stall.group, enqueued + 1, stall.members);
    if (stall.callers.empty() && first_missed != nullptr && !first_missed->operation.empty())
      stall.call = *first_missed;
  }

  void compare_calls(std::int64_t sequence, Stall& stall) const {
    // A group that has only a rank's own number for it may be several groups.
    if (stall.group.starts_with('#') && listed_members(stall.group) == nullptr) return;
    std::map<std::pair<std::string, std::string>, std::vector<int>> by_call;
    for (const int rank : stall.members) {
      const GroupRecord* record = job_.ranks.contains(rank) ? record_of(rank, stall.group) : nullptr;
      const Call* call = record == nullptr ? nullptr : collective_at(*record, sequence);
      if (call != nullptr && !call->operation.empty()) by_call[{call->operation, call->size}].push_back(rank);
    }
    if (by_call.size() < 2) return;
    const auto most = std::ranges::max_element(by_call, {}, [](const auto& entry) { return entry.second.size(); });
    stall.call = {.sequence = sequence, .operation = most->first.first};
    for (auto& [call, ranks] : by_call)
      stall.callers[call.first + (call.second.empty() ? "" : " of " + call.second)] = std::move(ranks);
  }

  const JobRecord& job_;
  std::vector<int> everyone_;
  std::map<std::string, Group> groups_;
  std::map<int, Wait> waits_;
  mutable std::map<std::pair<std::string, std::int64_t>, bool> has_root_;
};

}  // namespace

std::vector<Stall> find_stalls(const JobRecord& job) {
  return StallFinder(job).find();
}

}  // namespace fabricgate::judge
