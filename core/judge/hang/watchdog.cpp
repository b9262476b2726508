#include "judge/hang/watchdog.hpp"

#include <set>
#include <span>

namespace fabricgate::judge {
namespace {

using Lines = std::vector<const WatchdogLine*>;

// The number that follows the label, where PyTorch's -1 for "none yet" becomes 0.
std::optional<std::int64_t> count_after(std::string_view text, std::string_view label) {
  Scanner scan{text};
  std::uint32_t count = 0;
  if (!scan.skip_past(label) || !scan.skip_past("work: ")) return std::nullopt;
  return scan.skip("-") || scan.number(count) ? std::optional<std::int64_t>(count) : std::nullopt;
}

// Parses "[PG ID 1 PG GUID 7(tp) Rank 3]", "[PG 1 Rank 3]" and "[Rank 3]". Only a GUID is the same on all ranks.
bool read_group_and_rank(std::string_view text, WatchdogLine& line) {
  Scanner scan{text};
  if (scan.skip_past("[PG ")) {
    const bool has_name = scan.skip("ID ") && scan.skip_past("PG GUID ");
    const std::string_view group = scan.word("( ");
    line.group = has_name || group == default_group ? std::string(group) : "#" + std::string(group);
    return scan.number_after(" Rank", line.rank_in_group);
  }
  return scan.number_after("[Rank", line.rank_in_group);
}

std::optional<Call> read_timed_out_call(std::string_view text) {
  Scanner scan{text};
  std::uint32_t sequence = 0;
  const bool timed_out = contains(text, "collective operation timeout") || contains(text, "timed out in blocking wait");
  if (!timed_out || !scan.number_after("WorkNCCL(SeqNum=", sequence)) return std::nullopt;
  Call call{.sequence = sequence};
  const std::string_view name = scan.skip(", OpType=") ? scan.word(",)") : "";
  std::uint64_t elements = 0;
  const bool has_size = scan.skip(", NumelIn=") && scan.number(elements) && scan.skip(",");
  // A line that was cut short may end within the name.
  if (!scan.rest.empty()) name_call(call, name, has_size ? counted(elements, "element") : "");
  call.point_to_point = call.operation == "send" || call.operation == "recv";
  return call;
}

// Months count as 31 days. That only widens gaps that are already long, or that span one midnight in a month.
std::int64_t seconds_in_year(const std::string& time) {
  const auto field = [&](std::size_t start) { return to_number<std::int64_t>(time.substr(start, 2)).value_or(0); };
  return (((field(5) * 31 + field(8)) * 24 + field(11)) * 60 + field(14)) * 60 + field(17);
}

// The ranks of one job mostly time out within moments of each other, so a long pause starts another job or attempt.
// A late rank, or a host in another time zone, still names the same operation.
std::vector<Lines> split_by_time(Lines lines) {
  constexpr std::int64_t longest_pause_s = 300;
  std::ranges::stable_sort(lines, {}, [](const WatchdogLine* line) { return seconds_in_year(line->time); });
  std::vector<Lines> jobs;
  std::set<int> ranks;
  std::set<std::int64_t> sequences;
  for (const WatchdogLine* line : lines) {
    const bool after_pause =
        !jobs.empty() && seconds_in_year(line->time) - seconds_in_year(jobs.back().back()->time) > longest_pause_s;
    const std::optional<Call>& call = line->timed_out;
    if (jobs.empty() || (after_pause && call && (ranks.contains(line->rank) || !sequences.contains(call->sequence)))) {
      jobs.emplace_back();
      ranks.clear();
      sequences.clear();
    }
    jobs.back().push_back(line);
    if (!call) continue;
    ranks.insert(line->rank);
    sequences.insert(call->sequence);
  }
  return jobs;
}

// Without times, files are taken for one job unless a rank first timed out at different operations in two of them.
std::vector<Lines> split_by_file(const Lines& lines) {
  std::map<std::string, Lines> by_file;
  std::map<int, std::int64_t> first_timeout;
  std::set<std::pair<int, std::string>> seen;
  bool conflict = false;
  for (const WatchdogLine* line : lines) {
    by_file[line->quote.file].push_back(line);
    if (!line->timed_out || !seen.emplace(line->rank, line->quote.file).second) continue;
    const std::int64_t sequence = line->timed_out->sequence;
    conflict = conflict || first_timeout.try_emplace(line->rank, sequence).first->second != sequence;
  }
  if (!conflict) return {lines};
  std::vector<Lines> jobs;
  for (auto& [file, own] : by_file) jobs.push_back(std::move(own));
  return jobs;
}

// The line of a time-out does not name its group, but the rank's next line does.
std::string group_of(const Lines& lines, std::size_t index) {
  const WatchdogLine& line = *lines[index];
  if (!line.group.empty() || !line.timed_out) return line.group;
  for (const WatchdogLine* later : std::span(lines).subspan(index + 1)) {
    if (!later->group.empty() && !later->is_signal) return later->group;
  }
  return line.rank == line.rank_in_group ? default_group : "#";
}

// A group numbers its sends and receives apart from its collectives, and the watchdog's counts mix the two.
RankRecord record_of(const Lines& lines) {
  RankRecord record{.source = lines.front()->quote};
  std::int64_t order = 0;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const WatchdogLine& line = *lines[index];
    GroupRecord& group = record.groups[group_of(lines, index)];
    if (line.timed_out && group.calls.empty()) {
      if (order == 0) record.source = line.quote;
      group.calls.emplace_back(*line.timed_out).order = ++order;
    }
    if (!line.enqueued) continue;
    group.enqueued = std::max(group.enqueued, *line.enqueued);
    group.completed = std::min(line.completed, *line.enqueued);
  }
  for (auto& [name, group] : record.groups) {
    if (group.calls.empty() && group.enqueued > group.completed)
      group.calls.push_back({.sequence = group.completed + 1, .order = ++order});
    if (group.calls.empty()) continue;
    Call& call = group.calls.front();
    call.point_to_point |= call.operation == "coalesced" && group.enqueued != 0 && call.sequence > group.enqueued;
    group.completed = call.point_to_point ? 0 : call.sequence - 1;
    if (!call.point_to_point) group.enqueued = std::max(group.enqueued, call.sequence);
  }
  return record;
}

JobRecord job_of(const Lines& lines, std::optional<int> size) {
  constexpr std::size_t most_lines_of_rank = 64;
  JobRecord job{.source = lines.front()->quote.file};
  std::map<int, Lines> by_rank;
  std::map<std::string, std::set<int>> numbered_as_in_job;
  std::set<std::string> renumbered;
  for (const WatchdogLine* line : lines) {
    if (Lines& own = by_rank[line->rank]; own.size() < most_lines_of_rank) own.push_back(line);
    job.lines_left_out = job.lines_left_out || line->stands_for_more;
    numbered_as_in_job[line->group].insert(line->rank);
    if (line->rank != line->rank_in_group) renumbered.insert(line->group);
  }
  for (const auto& [rank, own] : by_rank) job.ranks[rank] = record_of(own);
  job.size = std::max(size.value_or(0), by_rank.rbegin()->first + 1);
  job.size_is_known = size == job.size;
  // Some frameworks work in a copy of the default group.
  for (const auto& [name, ranks] : numbered_as_in_job) {
    if (name.empty() || name == default_group || renumbered.contains(name) || 2 * std::ssize(ranks) <= job.size)
      continue;
    for (int rank = 0; rank < job.size; ++rank) job.members[name].push_back(rank);
  }
  return job;
}

}  // namespace

std::optional<WatchdogLine> parse_watchdog_line(const OutputLine& line, const Place& place) {
  if (!contains(line.message, "WorkNCCL(") && !contains(line.message, "ast enqueued ")) return std::nullopt;
  WatchdogLine parsed{
      .timed_out = read_timed_out_call(line.text), .time = line.time(), .quote = place.quote(line.text)};
  if (const auto completed = count_after(line.text, "last completed ")) {
    parsed.enqueued = count_after(line.text, "ast enqueued ");
    parsed.completed = *completed;
  }
  if ((!parsed.timed_out && !parsed.enqueued) || !read_group_and_rank(line.text, parsed)) return std::nullopt;
  // An exception repeats the watchdog's line, without the job-wide rank that the first copy had.
  const std::optional<int> rank = line.speaker().rank;
  parsed.is_copy = !rank && line.message.starts_with("what():");
  parsed.is_signal = contains(line.text, "due to a collective timeout");
  parsed.stands_for_more = contains(line.text, "x across cluster]");
  parsed.rank = rank.value_or(parsed.rank_in_group);
  return parsed.rank < max_ranks ? std::optional(parsed) : std::nullopt;
}

std::vector<JobRecord> jobs_of_watchdog_lines(const std::vector<WatchdogLine>& lines, std::optional<int> size) {
  const bool only_copies = std::ranges::all_of(lines, &WatchdogLine::is_copy);
  Lines used;
  for (const WatchdogLine& line : lines) {
    if (only_copies || !line.is_copy) used.push_back(&line);
  }
  const bool all_timed = std::ranges::none_of(used, [](const WatchdogLine* line) { return line->time.empty(); });
  std::vector<JobRecord> jobs;
  for (const Lines& own : all_timed ? split_by_time(used) : split_by_file(used)) {
    // The watchdog also prints a rank's progress after errors that are no hang.
    const auto is_of_hang = [](const WatchdogLine* line) { return line->timed_out || line->is_signal; };
    if (std::ranges::any_of(own, is_of_hang)) jobs.push_back(job_of(own, size));
  }
  return jobs;
}

}  // namespace fabricgate::judge
