#include "judge/logs/output_line.hpp"

#include <fmt/format.h>

#include "judge/logs/scan.hpp"

namespace fabricgate::judge {
namespace {

// In `shape`, 0 stands for any digit, and a space also for the T of an ISO 8601 time.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char seen, char wanted) {
    return wanted == '0' ? is_digit(seen) : wanted == seen || (wanted == ' ' && seen == 'T');
  });
}

// The date that ends `text`. glog writes a level, the month and the day in one word: E0302, or E302 in PyTorch's C++.
std::string date_at_end(std::string_view text) {
  const auto ending = [&](std::string_view shape) {
    const std::string_view end = text.substr(text.size() - std::min(text.size(), shape.size()));
    return has_shape(end, shape) ? end : std::string_view();
  };
  if (const auto date = ending("0000-00-00"); !date.empty()) return std::string(date);
  if (const auto date = ending("00-00"); !date.empty()) return "0000-" + std::string(date);
  const std::string_view digits = ending("0000").empty() ? ending("000") : ending("0000");
  text.remove_suffix(digits.size());
  if (digits.empty() || text.empty() || !contains("IWEF", text.substr(text.size() - 1))) return "";
  return fmt::format("0000-{:0>2}-{}", digits.substr(0, digits.size() - 2), digits.substr(digits.size() - 2));
}

bool is_glog_level(std::string_view word, std::string_view levels) {
  return word.size() >= 4 && contains(levels, word.substr(0, 1)) && std::ranges::all_of(word.substr(1), is_digit);
}

bool is_routine_level(std::string_view word) {
  return word == "WARNING" || word == "INFO" || word == "DEBUG" || is_glog_level(word, "VIW");
}

// Whether a launcher or a logger put this word before the message, as with a level, a time, "gpu01:" or "api.py:874]".
bool is_label(std::string_view word) {
  constexpr std::array<std::string_view, 6> words{"ERROR", "CRITICAL", "stdout", "stderr", "F", "|"};
  if (has(words, word) || is_routine_level(word) || is_glog_level(word, "EF")) return true;
  if (std::ranges::none_of(word, is_digit)) return false;
  const bool is_name = word.ends_with(':') && !contains(word, "Error") && !contains(word, "Exception");
  return is_name || word.ends_with(']') || word.find_first_not_of("0123456789-+:.,/TZ") == std::string_view::npos;
}

}  // namespace

std::string time_in(std::string_view text) {
  constexpr std::string_view clock = " 00:00:00";
  for (std::size_t end = text.size(); end >= clock.size(); --end) {
    const std::size_t start = end - clock.size();
    if (!has_shape(text.substr(start, clock.size()), clock)) continue;
    if (const std::string date = date_at_end(text.substr(0, start)); !date.empty())
      return date + " " + std::string(text.substr(start + 1, clock.size() - 1));
  }
  return "";
}

OutputLine parse_output_line(std::string_view line) {
  OutputLine output{.text = line};
  for (Scanner scan{line}; scan.skip_blanks() && !scan.rest.empty();) {
    output.message = scan.rest;
    if (const std::size_t bracket = std::string_view("[(<").find(scan.rest.front()); bracket != std::string::npos) {
      if (!scan.skip_past(std::string_view("])>").substr(bracket, 1))) return output;
      scan.skip(":");
      continue;
    }
    const std::string_view word = scan.word(" \t[");
    if (!is_label(word)) return output;
    output.is_routine = output.is_routine || is_routine_level(word);
  }
  output.message = {};
  return output;
}

Speaker OutputLine::speaker() const {
  int number = 0;
  if (Scanner scan{text}; scan.number_after("[rank", number) && scan.skip("]") && number < max_ranks)
    return {.rank = number};
  for (const std::string_view label : {"pid=", "(pid: "}) {
    if (std::uint64_t process = 0; Scanner{text}.number_after(label, process)) return {.process = process};
  }
  if (Scanner scan{trim(text)}; scan.number(number) && scan.skip(": ")) return {.task = number};
  if (Scanner scan{text}; scan.skip("[") && scan.number_after(",", number) && scan.skip("]<")) return {.task = number};
  return {};
}

std::string OutputLine::time() const {
  // A message can quote another time, so look only at the labels.
  return time_in(message.empty() ? text : text.substr(0, static_cast<std::size_t>(message.data() - text.data())));
}

}  // namespace fabricgate::judge
