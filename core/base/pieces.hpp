#pragma once

#include <string_view>

#include "fabricgate/text.hpp"

namespace fabricgate::inline base {

// Removes from `text` the next piece that `split` would give, and returns it. Empty when there is none left.
// Use this on a large input: the list that `split` builds can take 16 times the memory of the text.
constexpr std::string_view take_piece(std::string_view& text, std::string_view separators) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    const std::string_view piece = trim(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (!piece.empty()) return piece;
  }
  return {};
}

}  // namespace fabricgate::inline base
