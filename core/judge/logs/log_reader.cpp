#include "judge/logs/log_reader.hpp"

#include "base/error.hpp"
#include "judge/logs/assembly.hpp"

namespace fabricgate::judge {

LogReader::LogReader(const PatternSet& watched) : watched_(watched), repeats_(std::make_unique<RepeatCounter>()) {}

LogReader::~LogReader() = default;

std::size_t LogReader::add_source(std::string name, std::string host) {
  begin_section(sources_.emplace_back(Source{std::move(name), std::move(host)}));
  return sources_.size() - 1;
}

void LogReader::begin_section(Source& source) {
  constexpr std::size_t most_runs_and_files = 100000;
  if (sections_.size() == most_runs_and_files) {
    throw Error("input.limit"_id, source.name + ": the input has more than the limit of 100,000 runs and files",
                "Give fewer logs at a time.");
  }
  source.section = sections_.emplace_back(std::make_unique<Section>(source.name)).get();
  source.section->holds_one_job = !source.host.empty();
}

void LogReader::mark_as_possible_duplicate(std::size_t source) {
  sources_[source].section->may_be_duplicate = true;
}

bool LogReader::newest_source_has_evidence() const {
  const Section& section = *sources_.back().section;
  return section.table.has_run() || !section.processes.empty() || section.has_known_lines() ||
         !section.ras.reports.empty();
}

// The table of repeats does not fit the processor's nearest cache, so the slots of all the lines are fetched ahead.
void LogReader::skip_repeats(std::size_t index, std::span<const std::string_view> lines,
                             const std::function<void(std::size_t)>& read_other) {
  const Source& source = sources_[index];
  const Section* section = source.section;
  keys_.resize(lines.size());
  for (std::size_t at = 0; at < lines.size(); ++at) {
    keys_[at] = RepeatCounter::key_of(lines[at], section);
    repeats_->prefetch(keys_[at]);
  }
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (keys_[at] == 0 || source.section != section || !repeats_->count(keys_[at])) read_other(at);
  }
}

void LogReader::read_line(std::size_t index, std::uint64_t number, std::string_view line) {
  Source& source = sources_[index];
  std::uint64_t key = RepeatCounter::key_of(line, source.section);
  if (key != 0 && repeats_->count(key)) return;
  const Place place{source.name, number};
  auto nccl = parse_nccl_line(line);
  if (nccl && !nccl->rest.empty()) key = 0;
  if (!nccl) {
    if (source.section->is_ended_by(line)) begin_section(source);
    source.section->read_other(line, place, watched_);
  } else if (source.section->is_ended_by(*nccl)) {
    begin_section(source);
  }
  for (; nccl; nccl = parse_nccl_line(nccl->rest)) {
    if (!source.host.empty()) {
      nccl->host = source.host;
      nccl->before = {};
    }
    source.section->read_nccl(*nccl, place, watched_, *repeats_, key);
    if (nccl->rest.empty()) break;
  }
}

void LogReader::read_text(std::size_t source, std::string_view text) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    read_line(source, ++sources_[source].lines, text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void LogReader::add_hang_lines(HangEvidence& evidence) const {
  for (const auto& section : sections_) {
    std::ranges::copy(section->watchdog_lines, std::back_inserter(evidence.watchdog_lines));
    std::ranges::copy(section->ras.reports, std::back_inserter(evidence.ras_reports));
  }
}

std::vector<Run> LogReader::finish() {
  repeats_->flush();
  return assemble_runs(sections_);
}

}  // namespace fabricgate::judge
