#include "judge/logs/section.hpp"

#include "base/error.hpp"

namespace fabricgate::judge {

namespace {

std::size_t process_key(std::string_view host, std::uint64_t id) {
  return std::hash<std::string_view>()(host) + id;
}

}  // namespace

ProcessLog* Section::find_process(std::string_view host, std::uint64_t id) const {
  for (auto [found, end] = by_name_.equal_range(process_key(host, id)); found != end; ++found) {
    if (found->second->id == id && found->second->host == host) return found->second;
  }
  return nullptr;
}

ProcessLog& Section::process_of(std::string_view host, std::uint64_t id, const Place& place) {
  if (ProcessLog* known = find_process(host, id)) return *known;
  require_rank_count(static_cast<int>(processes.size()), place);
  ProcessLog& added = processes.emplace_back(ProcessLog{.host = std::string(host), .id = id, .first_line = place.line});
  by_name_.emplace(process_key(host, id), &added);
  return added;
}

// In containers, the next job's processes can have the same ids. They must not be merged with those of this job.
bool Section::is_ended_by(std::string_view line) const {
  if (table.has_run()) return table.is_ended_by(line);
  // nccl-tests prints its heading before any rank starts NCCL.
  return !holds_one_job && TableReader::is_heading(line) &&
         std::ranges::any_of(processes, [](const ProcessLog& process) {
           return !process.completed_ranks.empty() && !process.warnings.empty();
         });
}

bool Section::is_ended_by(const NcclLine& line) const {
  // A process logs the driver's version only once, as it starts.
  if (!table.has_footer() || !line.message.starts_with("cudaDriverVersion ")) return false;
  const ProcessLog* process = find_process(line.host, line.process);
  return process != nullptr && !process->completed_ranks.empty();
}

void Section::read_nccl(NcclLine& line, const Place& place, const PatternSet& watched, RepeatCounter& repeats,
                        std::uint64_t key) {
  // This line may have interrupted a table row. Rows are padded with spaces, so look for two spaces first: ordinary
  // lines then skip the slower test.
  if (contains(line.before, "  ") && (table.in_row() || RowReader::begins_row(line.before))) {
    const std::string_view alone = table.host_in(line.host, line.process);
    if (table.read({line.before.data(), line.before.size() + line.host.size() - alone.size()}, place))
      line.host = alone;
  }
  last_nccl_line = place.line;
  ProcessLog& process = process_of(line.host, line.process, place);
  if (const auto kind = process.read(line, place, watched); kind && key != 0) repeats.remember(key, process, *kind);
}

void Section::read_other(std::string_view line, const Place& place, const PatternSet& watched) {
  if (!trim(line).empty()) last_other_line = place.line;
  if (const std::size_t mark = line.find(note_mark); mark != std::string_view::npos) {
    read_note(line.substr(mark + note_mark.size()), place);
  }
  if (table.read(line, place)) return;
  if (!nccl_version) nccl_version = parse_nccl_version(line);
  // With `set -x`, a script prints its own commands, which may search for these very patterns.
  if (line.starts_with("+ ") || line.starts_with("++ ")) return;
  if (ras.read(line, place)) return;
  const OutputLine output = parse_output_line(line);
  if (!errors.read(output, place)) return;
  if (auto watchdog = parse_watchdog_line(output, place)) watchdog_lines.push_back(std::move(*watchdog));
  for (const std::string* pattern : watched.find(line)) {
    const auto [matches, added] = pattern_matches.try_emplace({pattern, errors.speaker_of(output)});
    matches->second.last = place.quote(line);
    if (added) matches->second.first = matches->second.last;
  }
}

bool Section::has_known_lines() const {
  const auto counts = [&](const auto& error) { return is_fatal(error.second); };
  return !pattern_matches.empty() ||
         std::ranges::any_of(errors.errors, [&](const auto& own) { return std::ranges::any_of(own.second, counts); });
}

void Section::read_note(std::string_view json, const Place& place) {
  const auto note = parse_note(json);
  if (!note) return;
  if (note->run && note->run->version > transcript_version) {
    throw Error("input.version"_id, place.file + " is a transcript from a newer fabricgate");
  }
  if (note->run) heading = *note->run;
  if (note->connection) links.emplace_back(*note->connection, place.quote(json));
  if (note->host) host_reports.push_back(*note->host);
  if (note->finding) findings.push_back(*note->finding);
}

}  // namespace fabricgate::judge
