#include "judge/hang/dump_jobs.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

namespace fabricgate::judge {
namespace {

using Dumps = std::vector<const Dump*>;

std::string folder_of(const Dump& dump) {
  const std::string folder = std::filesystem::path(dump.record.source.file).parent_path();
  return folder.empty() ? "." : folder;
}

// The ranks of one job make their calls during the same time, give or take the differences between their clocks.
std::vector<Dumps> split_by_overlap(Dumps dumps) {
  constexpr std::int64_t clock_slack_ns = 2'000'000'000;
  std::ranges::stable_sort(dumps, {}, &Dump::first_ns);
  std::vector<Dumps> jobs;
  std::int64_t end_ns = 0;
  for (const Dump* dump : dumps) {
    if (jobs.empty() || dump->first_ns > end_ns + clock_slack_ns) jobs.emplace_back();
    jobs.back().push_back(dump);
    end_ns = std::max(end_ns, dump->last_ns + dump->waited_ns);
  }
  return jobs;
}

template <class Key>
std::vector<Dumps> split_by(const Dumps& dumps, Key key) {
  std::map<decltype(key(*dumps.front())), Dumps> parts;
  for (const Dump* dump : dumps) parts[key(*dump)].push_back(dump);
  std::vector<Dumps> jobs;
  jobs.reserve(parts.size());
  for (auto& [value, part] : parts) jobs.push_back(std::move(part));
  return jobs;
}

std::vector<Dumps> split_by_size(const Dumps& dumps) {
  int largest = 0;
  for (const Dump* dump : dumps) largest = std::max(largest, dump->size_is_known ? dump->least_size : 0);
  return split_by(dumps, [&](const Dump& dump) { return dump.size_is_known ? dump.least_size : largest; });
}

// One process may be dumped twice, or in both formats. But two processes with one rank belong to two jobs.
std::vector<Dumps> split_by_folder(const Dumps& dumps) {
  std::map<int, const Dump*> by_rank;
  const bool conflict = std::ranges::any_of(dumps, [&](const Dump* dump) {
    const Dump& other = *by_rank.try_emplace(dump->rank, dump).first->second;
    return other.first_ns != dump->first_ns && other.last_ns != dump->last_ns;
  });
  return conflict ? split_by(dumps, folder_of) : std::vector<Dumps>{dumps};
}

// A dump with no calls has no time. It joins the latest job in its folder, or else the latest of all.
void add_timeless(const Dumps& timeless, std::vector<Dumps>& jobs) {
  std::map<std::string, std::size_t> job_of_folder;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    for (const Dump* dump : jobs[index]) job_of_folder[folder_of(*dump)] = index;
  }
  if (jobs.empty() && std::ranges::any_of(timeless, &Dump::readable)) jobs.emplace_back();
  if (jobs.empty()) return;
  for (const Dump* dump : timeless)
    jobs[job_of_folder.try_emplace(folder_of(*dump), jobs.size() - 1).first->second].push_back(dump);
}

JobRecord job_of_dumps(Dumps dumps) {
  std::ranges::stable_sort(dumps, {}, &Dump::last_ns);
  JobRecord job{.source = folder_of(*dumps.back())};
  // Sibling groups can share a name, so a group is known by its first rank too.
  std::map<std::string, std::set<const std::vector<int>*>> lists_of_name;
  for (const Dump* dump : dumps) {
    for (const auto& [name, ranks] : dump->members) lists_of_name[name].insert(ranks);
  }
  int listed = 0;
  for (const Dump* dump : dumps) {
    if (!dump->readable) {
      job.unreadable.insert(dump->rank);
      continue;
    }
    RankRecord& record = job.ranks[dump->rank] = dump->record;
    for (const auto& [name, ranks] : dump->members) {
      const bool is_shared = lists_of_name[name].size() > 1;
      const std::string unique = is_shared ? name + " of rank " + std::to_string(ranks->front()) : name;
      job.members.try_emplace(unique, *ranks);
      if (auto group = is_shared ? record.groups.extract(name) : decltype(record.groups)::node_type())
        record.groups[unique] = std::move(group.mapped());
    }
    listed = std::max(listed, dump->least_size);
    job.size = std::max({job.size, listed, dump->rank + 1});
  }
  job.size_is_known = listed == job.size;
  return job;
}

}  // namespace

std::vector<JobRecord> jobs_of_dumps(const std::vector<Dump>& dumps) {
  Dumps timed;
  Dumps timeless;
  for (const Dump& dump : dumps) (dump.first_ns == 0 ? timeless : timed).push_back(&dump);
  std::vector<Dumps> groups;
  for (const Dumps& at_once : split_by_overlap(timed)) {
    for (const Dumps& alike : split_by_size(at_once))
      std::ranges::move(split_by_folder(alike), std::back_inserter(groups));
  }
  add_timeless(timeless, groups);
  std::vector<JobRecord> jobs;
  std::ranges::transform(groups, std::back_inserter(jobs), job_of_dumps);
  return jobs;
}

}  // namespace fabricgate::judge
