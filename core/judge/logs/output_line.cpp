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

// Whether a launcher or a logger put this word before the message, as with a level, a time, "gpu01:" or "api.py:874]".
bool is_label(std::string_view word) {
  constexpr std::array<std::string_view, 9> words{"DEBUG",  "INFO",   "WARNING", "ERROR", "CRITICAL",
                                                  "stdout", "stderr", "F",       "|"};
  if (has(words, word) || is_glog_level(word, "VIWEF")) return true;
  if (std::ranges::none_of(word, is_digit)) return false;
  const bool is_name = word.ends_with(':') && !contains(word, "Error") && !contains(word, "Exception");
  return is_name || word.ends_with(']') || word.find_first_not_of("0123456789-+:.,/TZ") == std::string_view::npos;
}

// pdsh starts each line with its host, as in "node-a: ". A program starts its own errors likewise: "srun: error: ".
std::string_view without_host(std::string_view line) {
  const std::size_t end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.");
  const bool has_host = end != 0 && end != std::string_view::npos && line.substr(end).starts_with(": ");
  return has_host && !line.substr(end).starts_with(": error") ? line.substr(end + 2) : line;
}

// A progress bar leaves its line unfinished, so another process's output follows it.
std::string_view without_progress_bar(std::string_view line) {
  for (const std::string_view end : {"/s]", "s/it]"}) {
    for (Scanner scan{line}; scan.skip_past(end);) line = scan.rest;
  }
  return line;
}

// Loggers order their fields in many ways, so look for the level anywhere near the start. A wrapper may log a job's
// whole output as warnings, and then an inner level decides.
bool is_logged_as_warning(std::string_view line) {
  constexpr std::size_t reach = 120;
  const std::string_view start = line.substr(0, reach);
  bool may_be = false;
  for (Scanner scan{start}; !may_be && scan.skip_past("W") && !scan.rest.empty();)
    may_be = is_digit(scan.rest.front()) || scan.skip("ARNING") || scan.skip("arning");
  if (!may_be) return false;
  bool warning = false;
  for (const std::string& word : split(start, " \t[]:|")) {
    if (word == "WARNING" || (word.ends_with("Warning") && word != "Warning") || is_glog_level(word, "W"))
      warning = true;
    if (word == "ERROR" || word == "CRITICAL" || is_glog_level(word, "EF")) warning = false;
  }
  return warning;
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
  OutputLine output{.text = line, .is_warning = is_logged_as_warning(line)};
  for (Scanner scan{without_progress_bar(without_host(line))}; scan.skip_blanks() && !scan.rest.empty();) {
    output.message = scan.rest;
    if (const std::size_t bracket = std::string_view("[(<").find(scan.rest.front()); bracket != std::string::npos) {
      if (!scan.skip_past(std::string_view("])>").substr(bracket, 1))) return output;
      scan.skip(":");
      continue;
    }
    if (!is_label(scan.word(" \t["))) return output;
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
  return time_in(labels());
}

}  // namespace fabricgate::judge
