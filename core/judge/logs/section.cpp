#include "judge/logs/section.hpp"

#include "base/error.hpp"

namespace fabricgate::judge {

ProcessLog& Section::process_of(std::string_view host, std::uint64_t id, const Place& place) {
  const std::size_t key = std::hash<std::string_view>()(host) + id;
  for (auto [found, end] = by_name_.equal_range(key); found != end; ++found) {
    if (found->second->id == id && found->second->host == host) return *found->second;
  }
  require_rank_count(static_cast<int>(processes.size()), place);
  ProcessLog& added = processes.emplace_back(ProcessLog{.host = std::string(host), .id = id, .first_line = place.line});
  by_name_.emplace(key, &added);
  return added;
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
  if (const std::size_t mark = line.find(note_mark); mark != std::string_view::npos) {
    read_note(line.substr(mark + note_mark.size()), place);
  }
  if (table.read(line, place)) return;
  if (!nccl_version) nccl_version = parse_nccl_version(line);
  for (const std::string* pattern : watched.find(line)) {
    const auto [matches, added] = pattern_matches.try_emplace(pattern);
    matches->second.last = place.quote(line);
    if (added) matches->second.first = matches->second.last;
  }
}

void Section::read_note(std::string_view json, const Place& place) {
  const auto note = parse_note(json);
  if (!note) return;
  if (note->run && note->run->version > transcript_version) {
    throw Error("input.version"_id, place.file + " is a transcript from a newer fabricgate");
  }
  if (note->run) heading = *note->run;
  if (note->connection) links.emplace_back(*note->connection, place.quote(json));
  if (note->finding) findings.push_back(*note->finding);
}

}  // namespace fabricgate::judge
