#include "judge/hang/hangs.hpp"

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/shell.hpp"
#include "judge/hang/dump_jobs.hpp"
#include "judge/hang/watchdog.hpp"

namespace fabricgate::judge {
namespace {

const char* id_of(HangKind kind) {
  constexpr std::array ids{"hang.behind"_id, "hang.missing"_id, "hang.mismatch"_id, "hang.stuck"_id,
                           "hang.unlocated"_id};
  return ids.at(static_cast<std::size_t>(kind));
}

// The suspects' hosts with some partners, or every host if there is no suspect.
std::optional<std::string> localize_command(const LocatedHang& located, const HostOfRank& all_hosts) {
  constexpr std::size_t partners = 4;
  const Hang& hang = located.hang;
  if (hang.kind == HangKind::mismatch || (!hang.ranks.empty() && hang.nodes.empty())) return std::nullopt;
  std::set<std::string> nodes(hang.nodes.begin(), hang.nodes.end());
  for (const std::string& host : located.hosts) {
    if (hang.nodes.empty() || nodes.size() < hang.nodes.size() + partners) nodes.insert(host);
  }
  for (const auto& [rank, host] : all_hosts) {
    if (nodes.size() < hang.nodes.size() + partners) nodes.insert(host);
  }
  // A log can call anything a host.
  std::erase_if(nodes, [](const std::string& name) { return shell_word(name) != name || name.starts_with('-'); });
  if (nodes.size() < 2) return std::nullopt;
  return "fabricgate localize --nodes " + shell_word(fold_hosts({nodes.begin(), nodes.end()}, max_hosts));
}

void report(const LocatedHang& located, const HostOfRank& hosts, JobHang& job) {
  job.hang = located.hang;
  job.hang->command = localize_command(located, hosts);
  job.finding = {.id = id_of(located.hang.kind), .message = located.message, .evidence = located.evidence};
  if (located.hang.confirmed) return;
  job.finding.severity = Severity::warning;
  job.finding.remedy = "A running job shows such differences too. Query RAS again, and give both reports.";
}

// Whether most ranks timed out in an operation that their dumps have open. A dump from after the abort has none.
bool is_same_job(const JobRecord& dumped, const JobRecord& logged) {
  const auto is_open = [](const RankRecord& dump, const Call& call) {
    return std::ranges::any_of(dump.groups, [&](const auto& group) {
      return call.point_to_point || (group.second.completed < call.sequence && call.sequence <= group.second.enqueued);
    });
  };
  int agreement = 0;
  for (const auto& [rank, record] : logged.ranks) {
    const auto dump = dumped.ranks.find(rank);
    if (dump == dumped.ranks.end()) continue;
    for (const auto& [name, group] : record.groups) {
      if (!group.calls.empty() && !group.calls.front().operation.empty())
        agreement += is_open(dump->second, group.calls.front()) ? 1 : -1;
    }
  }
  return agreement >= 0 && (!dumped.size_is_known || logged.size <= dumped.size);
}

// The watchdog's lines stand in for the dumps that are missing.
void fill_in(JobRecord& dumped, const JobRecord& logged) {
  for (const auto& [rank, record] : logged.ranks) {
    const auto [own, added] = dumped.ranks.try_emplace(rank, record);
    if (!added) continue;
    // The two name some operations differently.
    for (auto& [name, group] : own->second.groups) {
      for (Call& call : group.calls) call.operation.clear();
    }
  }
  dumped.size = std::max(dumped.size, logged.size);
}

std::map<std::string, std::string> host_names_in(const Run* log) {
  std::map<std::string, std::string> names;
  if (log == nullptr) return names;
  for (const auto& [name, host] : log->host_logs) {
    if (host.interface) names[host.interface->address] = name;
  }
  return names;
}

std::optional<Finding> find_ras_error(const std::vector<RasReport>& reports) {
  for (const RasReport& report : reports) {
    for (const RasCommunicator& communicator : report.communicators) {
      if (communicator.failed.empty()) continue;
      std::vector<int> ranks;
      std::ranges::transform(communicator.failed, std::back_inserter(ranks), &RasRank::rank);
      return Finding{
          .id = "nccl.call-failed"_id,
          .message = "RAS shows that NCCL failed on " + name_ranks(ranks) + " of communicator " + communicator.hash,
          .remedy = "Read the end of that rank's output.",
          .evidence = {communicator.quote}};
    }
  }
  return std::nullopt;
}

// RAS counts no sends or receives, and does not know which operation a rank waits in. So it has the last word only
// where the other records name no rank.
void add_ras(const std::vector<RasReport>& reports, const Run* log, std::vector<JobHang>& jobs) {
  std::optional<LocatedHang> located = locate_hang(reports, host_names_in(log));
  if (jobs.empty()) {
    jobs.push_back(
        {.source = reports.front().source.file,
         .is_of_log = log != nullptr,
         .finding = {.id = "hang.none"_id,
                     .severity = Severity::warning,
                     .message = "no rank is missing or stays behind in " + counted(reports.size(), "RAS report")}});
  }
  JobHang& job = jobs.front();
  if (!located && !job.hang) job.finding = find_ras_error(reports).value_or(job.finding);
  if (!located) return;
  if (job.hang && job.hang->kind != HangKind::unknown) {
    if (job.hang->ranks != located->hang.ranks || !job.hang->nodes.empty()) return;
    job.hang->nodes = located->hang.nodes;
    if (job.hang->kind != HangKind::mismatch) job.hang->command = localize_command(*located, {});
    return;
  }
  located->hang.confirmed = located->hang.confirmed || job.hang;
  report(*located, log != nullptr ? log->framework_hosts : HostOfRank(), job);
}

}  // namespace

std::vector<JobHang> find_hangs(const HangEvidence& evidence, const Run* log) {
  // NCCL's largest communicator is the whole job, unless its rank numbers repeat.
  const std::optional<int> logged_size = log != nullptr && !log->repeats_ranks ? log->evidence.ranks : std::nullopt;
  std::vector<JobRecord> logged = jobs_of_watchdog_lines(evidence.watchdog_lines, logged_size);
  std::vector<JobRecord> dumped = jobs_of_dumps(evidence.dumps);
  std::vector<JobHang> jobs;
  const auto add = [&](const JobRecord& record, bool is_of_log) {
    JobHang& job = jobs.emplace_back(JobHang{.source = record.source, .is_of_log = is_of_log});
    if (record.size_is_known) job.ranks = record.size;
    const HostOfRank hosts = is_of_log ? log->framework_hosts : HostOfRank();
    if (const auto located = locate_hang(record, hosts)) return report(*located, hosts, job);
    std::vector<int> ranks;
    for (const auto& [rank, own] : record.ranks) ranks.push_back(rank);
    job.finding = {
        .id = "hang.none"_id,
        .severity = Severity::warning,
        .message = "the records of " + name_ranks(ranks) + " in " + record.source + " show no rank that waits"};
  };
  const bool log_hung = !logged.empty();
  for (auto job = dumped.rbegin(); job != dumped.rend(); ++job) {
    const auto same =
        std::find_if(logged.rbegin(), logged.rend(), [&](const JobRecord& other) { return is_same_job(*job, other); });
    const bool has_lines = same != logged.rend();
    if (has_lines) {
      fill_in(*job, *same);
      logged.erase(std::next(same).base());
    }
    const bool fits_log = !log_hung && jobs.empty() && logged_size.value_or(job->size) == job->size;
    add(*job, log != nullptr && (has_lines || fits_log));
  }
  for (auto job = logged.rbegin(); job != logged.rend(); ++job) add(*job, log != nullptr);
  if (!evidence.ras_reports.empty()) add_ras(evidence.ras_reports, log, jobs);
  return jobs;
}

}  // namespace fabricgate::judge
