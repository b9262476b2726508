#include "judge/diagnosis/order.hpp"

#include <tuple>

namespace fabricgate::judge {
namespace {

// Whether `one` came first, by the clock. Null if either has no time, or they have the same.
std::optional<bool> first_by_time(const Clue& one, const Clue& other) {
  const std::string& time = one.lines.front().time;
  const std::string& other_time = other.lines.front().time;
  return time.empty() || other_time.empty() || time == other_time ? std::nullopt : std::optional(time < other_time);
}

// Whether `one` comes first in most of the files that have both.
std::optional<bool> first_by_line(const Clue& one, const Clue& other) {
  int lead = 0;
  for (const auto& [file, line] : one.first_line_in_file) {
    const auto shared = other.first_line_in_file.find(file);
    if (shared != other.first_line_in_file.end() && shared->second != line) lead += line < shared->second ? 1 : -1;
  }
  return lead == 0 ? std::nullopt : std::optional(lead > 0);
}

// PyTorch puts the rank on an exception that ends it.
bool ended_a_rank(const Clue& clue) {
  return std::ranges::any_of(clue.lines, [](const Warning& line) { return line.is_exception && line.speaker.rank; });
}

// A process may have survived an unknown error. So a known one outranks it, unless that can follow from any rank's
// failure, as a link error, a crash or a launcher's time limit can.
bool outranks(const Clue& one, const Clue& other) {
  if (!other.is_unknown) return false;
  if (other.lines.front().is_exception && !ended_a_rank(other) && ended_a_rank(one)) return true;
  if (one.is_unknown || one.diagnosis().scope == Scope::link) return false;
  return !other.is_fatal() || one.lines.front().last_line != 0;
}

bool precedes(const Clue& one, const Clue& other) {
  const bool explains = one.explains(other.diagnosis().id);
  if (explains != other.explains(one.diagnosis().id)) return explains;
  if (outranks(one, other) != outranks(other, one)) return outranks(one, other);
  if (const auto first = first_by_time(one, other)) return *first;
  if (const auto first = first_by_line(one, other)) return *first;
  // Neither times nor line numbers decide. Put link errors last, because any failure of the peer can cause one.
  // Otherwise keep the catalogue's order.
  const auto key = [](const Clue& clue) {
    return std::tuple(clue.diagnosis().scope == Scope::link, !clue.is_unknown, clue.is_unknown ? nullptr : clue.entry);
  };
  return key(one) < key(other);
}

}  // namespace

// When a launcher repeats a warning, the copy has no time and no host. Sort such lines last.
bool is_earlier(const Warning& one, const Warning& other) {
  const auto key = [](const Warning& line) {
    return std::tuple(line.time.empty(), line.host.empty(), std::string_view(line.time),
                      std::string_view(line.quote.file), line.quote.line);
  };
  return key(one) < key(other);
}

// Times and line numbers can disagree, so `precedes` is not the strict weak order that std::sort requires. A selection
// sort does not need such an order.
void put_in_order(std::vector<const Clue*>& clues) {
  for (auto next = clues.begin(); next != clues.end(); ++next) {
    for (auto other = next + 1; other != clues.end(); ++other) {
      if (precedes(**other, **next)) std::iter_swap(next, other);
    }
  }
}

// Ranks' logs are often joined end to end, so the order of lines is trusted only against a mere warning.
bool follows_timeout(const Clue& cause, const Clue& timeout) {
  if (cause.explains(timeout.diagnosis().id)) return false;
  const bool is_mere_warning = cause.is_unknown && !cause.is_fatal();
  return first_by_time(timeout, cause).value_or(is_mere_warning && first_by_line(timeout, cause).value_or(false));
}

}  // namespace fabricgate::judge
