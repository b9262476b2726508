#include "judge/diagnosis/clues.hpp"

#include <tuple>

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "judge/diagnosis/last_errors.hpp"
#include "judge/diagnosis/order.hpp"

namespace fabricgate::judge {
namespace {

// Merges a run's warnings, errors and pattern matches, because one line can be several of those.
class LineMatcher {
 public:
  LineMatcher(const Run& run, const Catalogue& catalogue) : run_(run), catalogue_(catalogue) {
    for (const PatternMatch& match : run.pattern_matches) {
      if (!match.outside_run) seen_patterns_.insert(match.pattern);
    }
    for (const Warning& warning : run.warnings) line_of(warning, warning.quote.text);
    for (const Warning& error : run.errors) {
      // A program repeats NCCL's last warning without NCCL's own prefix.
      MatchedLine& line = line_of(error, error.is_exception ? error.quote.text : "NCCL WARN " + error.message);
      if (error.was_caught && !error.fatal) line.entry = nullptr;
    }
    for (const PatternMatch& match : run.pattern_matches) add_match(match);
    drop_years_unless_all_have_one();
  }

  std::vector<MatchedLine> lines;
  bool fatal = false;

 private:
  // A line is identified by its text as well as its position, because interleaved output can put messages from several
  // processes on one line.
  MatchedLine& line_of(const Warning& seen, const std::string& text) {
    const auto [place, added] = places_.try_emplace({seen.quote.line, seen.quote.file, text}, lines.size());
    if (!added) return lines[place->second];
    MatchedLine& line = lines.emplace_back(MatchedLine{seen});
    if (const auto speaker = run_.speakers.find(seen.speaker); speaker != run_.speakers.end() && seen.host.empty()) {
      line.seen.host = speaker->second.host;
      line.seen.ranks = speaker->second.ranks;
    }
    for (const std::string* pattern : catalogue_.patterns.find(text)) {
      for (const Catalogue::Entry* entry : entries_of(*pattern)) assign(line, *entry);
    }
    return line;
  }

  void add_match(const PatternMatch& match) {
    // fabricgate wrote a transcript's notes itself, and they are already among the findings.
    if (contains(match.quote.text, note_mark)) return;
    for (const Catalogue::Entry* entry : entries_of(match.pattern)) {
      const Role role = entry->diagnosis.role;
      if (match.outside_run && (role == Role::cause || role == Role::consequence)) continue;
      const OutputLine output = parse_output_line(match.quote.text);
      const Warning seen{.host = match.host,
                         .ranks = match.ranks,
                         .time = output.time(),
                         .message = std::string(output.message.empty() ? output.text : output.message),
                         .quote = match.quote,
                         .speaker = match.speaker,
                         .fatal = match.ends_output};
      assign(line_of(seen, match.quote.text), *entry);
    }
  }

  // The entries that have this pattern, and whose `needs` and `unless` let them apply to the run.
  std::vector<const Catalogue::Entry*> entries_of(const std::string& pattern) const {
    const auto is_seen = [&](const std::string& other) { return seen_patterns_.contains(other); };
    std::vector<const Catalogue::Entry*> entries;
    for (auto [found, end] = catalogue_.entries_of_pattern.equal_range(pattern); found != end; ++found) {
      const Catalogue::Entry& entry = catalogue_.entries[found->second];
      const Diagnosis& diagnosis = entry.diagnosis;
      if ((diagnosis.needs.empty() || std::ranges::any_of(diagnosis.needs, is_seen)) &&
          std::ranges::none_of(diagnosis.unless, is_seen))
        entries.push_back(&entry);
    }
    return entries;
  }

  void assign(MatchedLine& line, const Catalogue::Entry& entry) {
    fatal = fatal || entry.diagnosis.fatal;
    if (line.entry == nullptr || &entry < line.entry) line.entry = &entry;
  }

  void drop_years_unless_all_have_one() {
    constexpr std::string_view no_year = "0000";
    if (std::ranges::none_of(lines, [&](const MatchedLine& line) { return line.seen.time.starts_with(no_year); }))
      return;
    for (MatchedLine& line : lines) {
      if (!line.seen.time.empty()) line.seen.time.replace(0, no_year.size(), no_year);
    }
  }

  const Run& run_;
  const Catalogue& catalogue_;
  std::set<std::string_view> seen_patterns_;
  std::map<std::tuple<std::uint64_t, std::string, std::string>, std::size_t> places_;
};

}  // namespace

bool Clue::explains(const std::string& id) const {
  return std::ranges::any_of(diagnosis().explains, [&](const std::string& pattern) { return matches(pattern, id); });
}

void Clue::add(const Warning& line) {
  if (!line.host.empty()) hosts.insert(line.host);
  ranks.insert(line.ranks.begin(), line.ranks.end());
  std::uint64_t& first = first_line_in_file.try_emplace(line.quote.file, line.quote.line).first->second;
  first = std::min(first, line.quote.line);
  lines.push_back(line);
}

std::map<std::string, Clue> Clue::by_host() const {
  std::map<std::string, Clue> parts;
  for (const Warning& line : lines)
    parts.try_emplace(line.host, Clue{.entry = entry, .is_unknown = is_unknown}).first->second.add(line);
  parts.erase("");
  return parts;
}

std::vector<const Clue*> Clues::of(Role role) const {
  std::vector<const Clue*> clues;
  for (const Clue& clue : known) {
    if (clue.role() == role) clues.push_back(&clue);
  }
  put_in_order(clues);
  return clues;
}

Clues gather_clues(const Run& run, const Catalogue& catalogue) {
  LineMatcher matcher(run, catalogue);
  std::ranges::stable_sort(matcher.lines, is_earlier, &MatchedLine::seen);
  const Catalogue::Entry* traceback = catalogue.find("process.exception"_id);
  // The line that starts a traceback counts only if the exception's own line is missing.
  const bool has_exception = std::ranges::any_of(run.errors, &Warning::is_exception);
  std::map<const Catalogue::Entry*, Clue> of_entry;
  for (const MatchedLine& line : matcher.lines) {
    if (line.entry != nullptr && !(has_exception && line.entry == traceback))
      of_entry.try_emplace(line.entry, Clue{.entry = line.entry}).first->second.add(line.seen);
  }
  Clues clues{.unknown = find_last_errors(matcher.lines, traceback), .fatal = matcher.fatal};
  for (auto& [entry, clue] : of_entry) clues.known.push_back(std::move(clue));
  return clues;
}

}  // namespace fabricgate::judge
