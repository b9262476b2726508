#include "judge/logs/warning.hpp"

namespace fabricgate::judge {

Warning* add_warning(Warnings& warnings, std::string_view message, std::string_view line, const Place& place) {
  constexpr std::size_t most_warnings = 24;
  const std::size_t wording = wording_of(message);
  if (const auto known = warnings.find(wording); known != warnings.end()) {
    known->second.last_line = place.line;
    return nullptr;
  }
  if (warnings.size() == most_warnings)
    warnings.erase(std::ranges::max_element(warnings, {}, [](const auto& kept) { return kept.second.quote.line; }));
  Warning& added = warnings[wording];
  added = {.message = place.quote(message).text, .quote = place.quote(line), .last_line = place.line};
  return &added;
}

// Repeats of a warning differ in addresses and counts, so the hash skips words with digits, unless they hold "status".
std::size_t wording_of(std::string_view message) {
  std::size_t wording = 0;
  for (Scanner scan{message}; !scan.rest.empty();) {
    const std::string_view word = scan.word();
    if (std::ranges::none_of(word, is_digit) || contains(word, "status"))
      wording = wording * 31 + std::hash<std::string_view>()(word);
  }
  return wording;
}

}  // namespace fabricgate::judge
