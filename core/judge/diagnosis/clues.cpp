#include "judge/diagnosis/clues.hpp"

#include <tuple>

#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

struct Line {
  Warning seen;
  std::set<std::size_t> entries;
};

// Merges the run's warnings and pattern matches, because one line can be both. A line is identified by its text as well
// as its position, because interleaved output can put messages from several processes on one line.
std::vector<Line> read_lines(const Run& run, const Catalogue& catalogue) {
  std::vector<Line> lines;
  std::map<std::tuple<std::uint64_t, std::string_view, std::string_view>, std::size_t> places;
  const auto line_of = [&](const Quote& quote, const std::string& host, const std::vector<int>& ranks) -> Line& {
    const auto [place, added] = places.try_emplace({quote.line, quote.file, quote.text}, lines.size());
    if (!added) return lines[place->second];
    Line& line = lines.emplace_back(Line{{.host = host, .ranks = ranks, .quote = quote}});
    for (const std::string* pattern : catalogue.patterns.find(quote.text)) {
      line.entries.insert(catalogue.entry_of_pattern.at(*pattern));
    }
    return line;
  };
  for (const Warning& warning : run.warnings) {
    line_of(warning.quote, warning.host, warning.ranks).seen = warning;
  }
  for (const PatternMatch& match : run.pattern_matches) {
    const auto entry = catalogue.entry_of_pattern.find(match.pattern);
    // fabricgate wrote a transcript's notes itself, and they are already among the findings.
    if (entry == catalogue.entry_of_pattern.end() || contains(match.quote.text, note_mark)) continue;
    const Role role = catalogue.entries[entry->second].diagnosis.role;
    if (match.outside_run && (role == Role::cause || role == Role::consequence)) continue;
    line_of(match.quote, match.host, match.ranks).entries.insert(entry->second);
  }
  return lines;
}

// When a launcher repeats a warning, the copy has no time and no host. Sort such lines last.
bool is_earlier(const Warning& one, const Warning& other) {
  const auto key = [](const Warning& line) {
    return std::tuple(line.time.empty(), line.host.empty(), std::string_view(line.time),
                      std::string_view(line.quote.file), line.quote.line);
  };
  return key(one) < key(other);
}

bool precedes(const Clue& one, const Clue& other) {
  const bool explains = one.explains(other.diagnosis().id);
  if (explains != other.explains(one.diagnosis().id)) return explains;
  const std::string& time = one.lines.front().time;
  const std::string& other_time = other.lines.front().time;
  if (!time.empty() && !other_time.empty() && time != other_time) return time < other_time;
  int lead = 0;
  for (const auto& [file, line] : one.first_line_in_file) {
    const auto shared = other.first_line_in_file.find(file);
    if (shared != other.first_line_in_file.end() && shared->second != line) lead += line < shared->second ? 1 : -1;
  }
  if (lead != 0) return lead > 0;
  // Neither times nor line numbers decide. Put link errors last, because any failure of the peer can cause one.
  // Otherwise keep the catalogue's order.
  const auto key = [](const Clue& clue) { return std::pair(clue.diagnosis().scope == Scope::link, clue.entry); };
  return key(one) < key(other);
}

}  // namespace

bool Clue::explains(const std::string& id) const {
  return std::ranges::any_of(diagnosis().explains, [&](const std::string& pattern) { return matches(pattern, id); });
}

std::map<std::string, Clue> Clue::by_host() const {
  std::map<std::string, Clue> parts;
  for (const Warning& line : lines) {
    Clue& part = parts.try_emplace(line.host, Clue{.entry = entry, .hosts = {line.host}}).first->second;
    part.lines.push_back(line);
    part.ranks.insert(line.ranks.begin(), line.ranks.end());
  }
  parts.erase("");
  return parts;
}

std::vector<const Clue*> Clues::of(Role role) const {
  std::vector<const Clue*> clues;
  for (const Clue& clue : known) {
    if (clue.diagnosis().role == role) clues.push_back(&clue);
  }
  // Times and line numbers can disagree, so `precedes` is not the strict weak order that std::sort requires. A
  // selection sort does not need such an order.
  for (auto next = clues.begin(); next != clues.end(); ++next) {
    for (auto other = next + 1; other != clues.end(); ++other) {
      if (precedes(**other, **next)) std::iter_swap(next, other);
    }
  }
  return clues;
}

Clues gather_clues(const Run& run, const Catalogue& catalogue) {
  Clues clues;
  std::map<std::size_t, Clue> of_entry;
  for (Line& line : read_lines(run, catalogue)) {
    if (line.entries.empty()) {
      if (!clues.first_unknown || is_earlier(line.seen, *clues.first_unknown)) clues.first_unknown = line.seen;
      continue;
    }
    for (const std::size_t index : line.entries) clues.fatal = clues.fatal || catalogue.entries[index].diagnosis.fatal;
    Clue& clue = of_entry[*line.entries.begin()];
    if (!line.seen.host.empty()) clue.hosts.insert(line.seen.host);
    clue.ranks.insert(line.seen.ranks.begin(), line.seen.ranks.end());
    const Quote& quote = line.seen.quote;
    std::uint64_t& first = clue.first_line_in_file.try_emplace(quote.file, quote.line).first->second;
    first = std::min(first, quote.line);
    clue.lines.push_back(std::move(line.seen));
  }
  for (auto& [index, clue] : of_entry) {
    clue.entry = &catalogue.entries[index];
    std::ranges::sort(clue.lines, is_earlier);
    clues.known.push_back(std::move(clue));
  }
  return clues;
}

}  // namespace fabricgate::judge
