#include "judge/logs/other_jobs.hpp"

#include "judge/logs/summary.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::uint64_t end_of_source = std::numeric_limits<std::uint64_t>::max();

// The lines of a section that were printed while the run was going.
struct LineRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

// The range is empty, and every line is after it, if the section has nothing of the run.
LineRange lines_of_run(const SectionParts& parts, const Run& run) {
  if (parts.section.holds_one_job) return {0, end_of_source};
  if (!parts.has_table && parts.own.empty()) return {};
  // A job with no table has no footer to mark its end.
  LineRange range{end_of_source, run.table ? parts.section.last_nccl_line : end_of_source};
  if (parts.has_table) range = {run.table->first_line, run.table->completed ? run.table->footer_line : end_of_source};
  for (const ProcessLog* process : parts.own) range.first = std::min(range.first, process->first_line);
  return range;
}

void add_other_job(Run other, const std::vector<const ProcessLog*>& processes, Run& run) {
  if (processes.empty() && other.pattern_matches.empty() && other.errors.empty()) return;
  summarize(processes, {}, other);
  run.other_jobs.push_back(std::move(other));
}

}  // namespace

void divide_section(const SectionParts& parts, Run& run) {
  const LineRange range = lines_of_run(parts, run);
  const bool succeeded = run.table && run.table->succeeded();
  Run before{.source = parts.section.source, .precedes_run = true};
  Run after{.source = parts.section.source};
  // A line that came before a finished run, such as a banner, says nothing about it.
  const bool skips_earlier = parts.has_table && run.table->completed;
  for (const auto& [key, matches] : parts.section.pattern_matches) {
    const bool ends_output = parts.section.ends_with(matches.last.line);
    const auto add = [&key = key, ends_output](Run& job, const Quote& quote, bool outside_run) {
      job.pattern_matches.push_back({.pattern = *key.first,
                                     .quote = quote,
                                     .outside_run = outside_run,
                                     .ends_output = ends_output,
                                     .speaker = key.second});
    };
    if (matches.first.line < range.first) add(before, matches.first, false);
    if (matches.last.line > range.last) add(after, matches.last, false);
    if (skips_earlier && matches.last.line < range.first) continue;
    const Quote& quote = skips_earlier && matches.first.line < range.first ? matches.last : matches.first;
    const bool outside = quote.line < range.first || quote.line > range.last;
    add(run, quote, succeeded && outside);
  }
  for (const auto& [speaker, errors] : parts.section.errors.errors) {
    for (auto [wording, error] : errors) {
      error.fatal = parts.section.is_fatal(error);
      const bool is_earlier = error.quote.line < range.first;
      const bool is_later = error.last_line > range.last;
      if (is_earlier) before.errors.push_back(error);
      if (is_later) after.errors.push_back(error);
      if (!(is_earlier && skips_earlier) && !(succeeded && (is_earlier || is_later))) run.errors.push_back(error);
    }
  }
  std::vector<const ProcessLog*> earlier;
  std::vector<const ProcessLog*> later;
  for (const ProcessLog* process : parts.foreign) {
    (process->first_line < range.first ? earlier : later).push_back(process);
    run.other_job_hosts.push_back(process->host);
  }
  add_other_job(std::move(before), earlier, run);
  add_other_job(std::move(after), later, run);
}

void set_aside_namesakes(std::vector<const ProcessLog*>& processes, Run& run) {
  if (!run.table || !run.table->succeeded()) return;
  // NCCL writes all the lines of a process to one place. So if one log shows that a process started, a warning that is
  // only in another log came from another job.
  std::map<std::pair<std::string_view, std::uint64_t>, const ProcessLog*> cleanest;
  for (const ProcessLog* process : processes) {
    if (process->ranks().empty()) continue;
    const ProcessLog*& best = cleanest.try_emplace({process->host, process->id}, process).first->second;
    if (process->warnings.size() < best->warnings.size()) best = process;
  }
  const auto others = std::ranges::stable_partition(processes, [&](const ProcessLog* process) {
    const auto best = cleanest.find({process->host, process->id});
    return best == cleanest.end() || std::ranges::all_of(process->warnings, [&](const auto& warning) {
             return best->second->warnings.contains(warning.first);
           });
  });
  if (others.empty()) return;
  add_other_job({.source = others.front()->warnings.begin()->second.quote.file}, {others.begin(), others.end()}, run);
  processes.erase(others.begin(), others.end());
}

}  // namespace fabricgate::judge
