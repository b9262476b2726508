#pragma once

#include <deque>
#include <unordered_map>

#include "judge/hang/ras_text.hpp"
#include "judge/hang/watchdog.hpp"
#include "judge/logs/error_lines.hpp"
#include "judge/logs/repeat_counter.hpp"
#include "judge/logs/table_reader.hpp"

namespace fabricgate::judge {

// The part of one source that holds one run's table, or the whole source if it has no table.
class Section {
 public:
  // The first and the last line in which one process matches one pattern.
  struct Matches {
    Quote first;
    Quote last;
  };

  explicit Section(std::string name) : source(std::move(name)) {}

  // Whether the line belongs to the next job in the source.
  bool is_ended_by(std::string_view line) const;
  bool is_ended_by(const NcclLine& line) const;

  // If `key` is not zero, later lines with the same key are counted by `repeats` instead of being parsed.
  void read_nccl(NcclLine& line, const Place& place, const PatternSet& watched, RepeatCounter& repeats,
                 std::uint64_t key);
  void read_other(std::string_view line, const Place& place, const PatternSet& watched);

  // Whether a line that NCCL did not print says anything about a job.
  bool has_known_lines() const;
  // An error that a job may survive counts if nothing follows it, unless a benchmark has completed.
  bool ends_with(std::uint64_t line) const {
    return !table.has_footer() && line >= std::max(last_nccl_line, last_other_line);
  }
  bool is_fatal(const Warning& error) const { return error.fatal || (!error.survived && ends_with(error.last_line)); }

  std::string source;
  bool may_be_duplicate = false;  // see LogReader::mark_as_possible_duplicate
  bool holds_one_job = false;     // the log of a live rank, which no other job can have written to
  std::uint64_t last_nccl_line = 0;
  std::uint64_t last_other_line = 0;
  TableReader table;
  std::deque<ProcessLog> processes;
  std::optional<int> nccl_version;
  RunHeading heading;
  std::vector<std::pair<LinkNote, Quote>> links;
  std::vector<ReportNote> host_reports;
  std::vector<Finding> findings;
  // The rest is from lines that NCCL did not print.
  std::map<std::pair<const std::string*, Speaker>, Matches> pattern_matches;
  ErrorLines errors;
  std::vector<WatchdogLine> watchdog_lines;
  RasText ras;

 private:
  ProcessLog* find_process(std::string_view host, std::uint64_t id) const;
  ProcessLog& process_of(std::string_view host, std::uint64_t id, const Place& place);
  void read_note(std::string_view json, const Place& place);

  std::unordered_multimap<std::size_t, ProcessLog*> by_name_;
};

}  // namespace fabricgate::judge
