#include "base/spelling.hpp"

#include <numeric>
#include <utility>

#include "fabricgate/text.hpp"

namespace fabricgate::inline base {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column <= to.size(); ++column) {
      const std::size_t changed = diagonal + (lower(letter) == lower(to[column - 1]) ? 0 : 1);
      diagonal = std::exchange(row[column], std::min({row[column] + 1, row[column - 1] + 1, changed}));
    }
  }
  return row.back();
}

std::string suggest(std::string_view word, const std::vector<std::string>& known) {
  const auto distance = [word](const std::string& candidate) { return edit_distance(word, candidate); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest != known.end() && distance(*nearest) <= std::max<std::size_t>(2, nearest->size() / 3)) {
    return "did you mean " + *nearest + "?";
  }
  return "the known ones are " + join(known);
}

}  // namespace fabricgate::inline base
