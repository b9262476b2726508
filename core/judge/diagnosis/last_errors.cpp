#include "judge/diagnosis/last_errors.hpp"

#include <tuple>

#include "base/finding_id.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t most_unknown_errors = 4;

const Catalogue::Entry& unknown_warning() {
  static const Catalogue::Entry entry{{.id = "nccl.unrecognised-warning"_id, .symptom = "NCCL's last warning was"}};
  return entry;
}

// A line that ended its process counts even if the catalogue calls it harmless, or only an explanation.
bool is_unknown_error(const MatchedLine& line) {
  if (line.seen.last_line == 0) return false;  // it only matched a pattern
  return line.entry == nullptr || (line.seen.fatal && !line.has_role(Role::cause) && !line.has_role(Role::consequence));
}

// The lines of each process, in the order in which it last printed them.
std::vector<std::vector<const MatchedLine*>> lines_by_process(const std::vector<MatchedLine>& lines) {
  std::map<std::tuple<std::string_view, std::string_view, Speaker>, std::vector<const MatchedLine*>> by_process;
  for (const MatchedLine& line : lines)
    by_process[{line.seen.quote.file, line.seen.host, line.seen.speaker}].push_back(&line);
  std::vector<std::vector<const MatchedLine*>> processes;
  for (auto& [process, own] : by_process) {
    std::ranges::stable_sort(
        own, {}, [](const MatchedLine* line) { return std::max(line->seen.last_line, line->seen.quote.line); });
    processes.push_back(std::move(own));
  }
  return processes;
}

struct LastErrors {
  std::map<const MatchedLine*, std::vector<Quote>> found;  // each with the errors before it, the latest first
  std::set<std::size_t> outlived;                          // the wordings of warnings after which a process went on

  void add_process(const std::vector<const MatchedLine*>& lines) {
    // Lines with no speaker may come from several processes, so none of them says anything about the next.
    const bool is_one_process = lines.front()->seen.speaker != Speaker() || !lines.front()->seen.host.empty();
    std::vector<const MatchedLine*> errors;
    bool ends_with_known_cause = false;
    for (const MatchedLine* line : lines) {
      // Once a process has lost a peer or timed out, its further errors follow from that.
      if (is_one_process && line->has_role(Role::consequence) && line->seen.is_exception &&
          line->entry->diagnosis.id != "nccl.call-failed"_id)
        break;
      if (is_unknown_error(*line)) errors.push_back(line);
      if (is_unknown_error(*line) || line->has_role(Role::cause))
        ends_with_known_cause = is_one_process && line->has_role(Role::cause) && line->seen.last_line != 0;
    }
    std::ranges::stable_partition(errors, [](const MatchedLine* line) { return !line->seen.fatal; });
    std::vector<Quote> earlier;
    for (const MatchedLine* line : errors) {
      const bool is_last = line == errors.back() && !ends_with_known_cause && !line->seen.survived;
      if (is_last) found[line] = earlier;
      if (!is_last) outlived.insert(wording_of(line->seen.message));
      if (!line->seen.survived) earlier.insert(earlier.begin(), line->seen.quote);
    }
  }
};

}  // namespace

std::vector<Clue> find_last_errors(const std::vector<MatchedLine>& lines, const Catalogue::Entry* exception) {
  LastErrors last;
  for (const auto& own : lines_by_process(lines)) last.add_process(own);
  std::vector<Clue> clues;
  std::map<std::size_t, std::size_t> clue_of_wording;
  for (const auto& [line, earlier] : last.found) {
    const Warning& error = line->seen;
    const std::size_t wording = wording_of(error.message);
    if (!error.fatal && last.outlived.contains(wording)) continue;
    const auto [known, added] = clue_of_wording.try_emplace(wording, clues.size());
    if (added) {
      const Catalogue::Entry* entry = error.is_exception && exception != nullptr ? exception : &unknown_warning();
      clues.push_back({.entry = entry, .is_unknown = true, .earlier = earlier});
    }
    clues[known->second].add(error);
  }
  if (clues.size() > most_unknown_errors) {
    std::ranges::stable_partition(clues, [](const Clue& clue) { return clue.is_fatal(); });
    clues.resize(most_unknown_errors);
  }
  return clues;
}

}  // namespace fabricgate::judge
