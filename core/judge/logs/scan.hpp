// Helpers for parsing log lines. Regular expressions would be too slow for logs of this size.
#pragma once

#include "fabricgate/finding.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {

constexpr bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

// A cursor over a line. Each basic step either consumes its text and returns true, or consumes nothing.
struct Scanner {
  std::string_view rest;

  bool skip(std::string_view literal) {
    if (!rest.starts_with(literal)) return false;
    rest.remove_prefix(literal.size());
    return true;
  }

  bool skip_past(std::string_view literal) {
    const std::size_t found = rest.find(literal);
    if (found == std::string_view::npos) return false;
    rest.remove_prefix(found + literal.size());
    return true;
  }

  // Always returns true, so that it can be chained with &&.
  bool skip_blanks() {
    while (!rest.empty() && (rest.front() == ' ' || rest.front() == '\t')) rest.remove_prefix(1);
    return true;
  }

  // Reads a number that has no sign.
  template <class Number>
  bool number(Number& value) {
    if (rest.empty() || !is_digit(rest.front())) return false;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), value);
    if (error != std::errc()) return false;
    rest = {end, rest.end()};
    return true;
  }

  // The number that follows the label, as in "nranks 16".
  template <class Number>
  bool number_after(std::string_view label, Number& value) {
    return skip_past(label) && skip_blanks() && number(value);
  }

  std::string_view word(std::string_view ends = " \t") {
    skip_blanks();
    const std::string_view taken = rest.substr(0, rest.find_first_of(ends));
    rest.remove_prefix(taken.size());
    return taken;
  }
};

// A line's file and number. The text is copied into a Quote only if the line turns out to matter.
struct Place {
  const std::string& file;
  std::uint64_t line = 0;

  Quote quote(std::string_view text) const {
    constexpr std::size_t longest = 500;
    return {file, line, std::string(trim(text).substr(0, longest))};
  }
};

// This limit is far above the size of the largest cluster, and low enough that a garbled number cannot exhaust memory.
inline constexpr int max_ranks = 1 << 20;
void require_rank_count(int ranks, const Place& place);

}  // namespace fabricgate::judge
