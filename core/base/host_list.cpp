#include "base/host_list.hpp"

#include <map>
#include <set>
#include <unordered_set>
#include <utility>

#include "base/error.hpp"
#include "base/pieces.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline base {
namespace {

// A host file may name a node once for each slot, and a topology once for each rail.
constexpr Limit names_in_input{.most = 16 * max_hosts, .unit = "names", .error_id = "input.nodes"_id};
constexpr Limit name_bytes_in_input{.most = 64U << 20U, .unit = "bytes of names", .error_id = "input.nodes"_id};

[[noreturn]] void refuse(const std::string& reason) {
  throw Error("input.nodes"_id, "bad node list: " + reason);
}

std::string padded(int number, std::size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

struct NumberRange {
  int first = 0;
  int last = 0;
  std::size_t width = 0;
};

NumberRange parse_range(std::string_view range) {
  const std::size_t dash = range.find('-');
  const std::string_view from = range.substr(0, dash);
  const auto first = to_number<int>(from);
  const auto last = dash == std::string_view::npos ? first : to_number<int>(range.substr(dash + 1));
  if (!first || !last || *last < *first)
    refuse(std::string(range) + " is not a number or an ascending range such as 01-04");
  return {*first, *last, from.size()};
}

// One number or range, such as "07" or "01-04".
struct Piece {
  std::string text;
  std::size_t members = 1;
};

std::vector<Piece> ranges_of(const std::set<int>& numbers, std::size_t width) {
  std::vector<Piece> ranges;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const int first = *next;
    int last = first;
    for (++next; next != numbers.end() && *next - 1 == last; ++next) ++last;
    ranges.push_back({padded(first, width) + (last == first ? "" : "-" + padded(last, width)),
                      static_cast<std::size_t>(last - first) + 1});
  }
  return ranges;
}

// Joins up to `room` pieces, and reduces `room` by that many. Adds to `left_out` how many hosts or numbers did not fit.
std::string take(const std::vector<Piece>& pieces, std::size_t& room, std::size_t& left_out) {
  std::vector<std::string> shown;
  for (const Piece& piece : pieces) {
    if (room == 0) {
      left_out += piece.members;
    } else {
      --room;
      shown.push_back(piece.text);
    }
  }
  return join(shown, ",");
}

std::string and_more(std::size_t left_out) {
  return left_out == 0 ? "" : " and " + std::to_string(left_out) + " more";
}

}  // namespace

void check_host_count(std::string_view input, std::size_t count) {
  Limit{.most = max_hosts, .unit = "nodes", .error_id = "input.nodes"_id}.check(input, count);
}

HostExpander::HostExpander(const std::string& input)
    : input_(input), names_(input, names_in_input), name_bytes_(input, name_bytes_in_input) {}

// Each pair of brackets multiplies the names so far. Their number and size are checked before they are made.
void HostExpander::expand_word(std::string_view word, std::vector<std::string>& hosts) {
  std::vector<std::string> names(1);
  std::string_view rest = word;
  for (std::size_t open = 0; (open = rest.find_first_of("[]")) != std::string_view::npos;) {
    const std::size_t close = rest.find(']');
    if (close == std::string_view::npos || close == open)
      refuse("the brackets of " + std::string(word) + " do not match");
    std::vector<std::string> numbers;
    std::string_view ranges = rest.substr(open + 1, close - open - 1);
    for (std::string_view range; !(range = take_piece(ranges, ",")).empty();) {
      const auto [first, last, width] = parse_range(range);
      const std::size_t count = static_cast<std::size_t>(last - first) + 1;
      check_host_count(input_, hosts.size() + names.size() * (numbers.size() + count));
      name_bytes_.spend(names.size() * count * (names.back().size() + open + padded(last, width).size()));
      for (long number = first; number <= last; ++number) numbers.push_back(padded(static_cast<int>(number), width));
    }
    if (numbers.empty()) refuse("the brackets of " + std::string(word) + " are empty");
    for (std::string& name : std::exchange(names, {})) {
      name += rest.substr(0, open);
      for (const std::string& number : numbers) names.push_back(name + number);
    }
    rest.remove_prefix(close + 1);
  }
  check_host_count(input_, hosts.size() + names.size());
  names_.spend(names.size());
  name_bytes_.spend(names.size() * rest.size());
  for (std::string& name : names) hosts.push_back(std::move(name += rest));
}

std::vector<std::string> HostExpander::expand(std::string_view list) {
  std::vector<std::string> hosts;
  std::string word;
  bool in_brackets = false;
  for (const char letter : std::string(list) + "\n") {
    if (letter == '[' || letter == ']') in_brackets = letter == '[';
    if (letter == '\n' || (!in_brackets && contains(", \t\r", {&letter, 1}))) {
      if (!word.empty()) expand_word(std::exchange(word, ""), hosts);
    } else {
      word += letter;
    }
  }
  if (hosts.empty()) refuse("it names no node");
  std::unordered_set<std::string_view> seen;
  for (const std::string& host : hosts) {
    if (!seen.insert(host).second) refuse(host + " is named twice");
  }
  return hosts;
}

std::vector<std::string> expand_hosts(std::string_view list, const std::string& input) {
  return HostExpander(input).expand(list);
}

std::string fold_hosts(std::vector<std::string> hosts, std::size_t most) {
  std::map<std::pair<std::string, std::size_t>, std::set<int>> families;  // keyed by name prefix and digit count
  for (std::string& host : hosts) {
    const std::size_t stem = host.find_last_not_of("0123456789") + 1;
    if (const auto number = to_number<int>(std::string_view(host).substr(stem))) {
      families[{host.substr(0, stem), host.size() - stem}].insert(*number);
    } else {
      families[{std::move(host), 0}];
    }
  }
  std::vector<std::string> shown;
  std::size_t left_out = 0;
  for (const auto& [family, numbers] : families) {
    const auto& [stem, width] = family;
    const bool fits = most > 0;
    const std::string ranges =
        take(numbers.empty() ? std::vector<Piece>(1) : ranges_of(numbers, width), most, left_out);
    if (fits) shown.push_back(numbers.size() > 1 ? stem + "[" + ranges + "]" : stem + ranges);
  }
  return join(shown, ",") + and_more(left_out);
}

std::string fold_numbers(std::vector<int> numbers, std::size_t most) {
  std::size_t left_out = 0;
  const std::string shown = take(ranges_of({numbers.begin(), numbers.end()}, 0), most, left_out);
  return shown + and_more(left_out);
}

std::string name_ranks(const std::vector<int>& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + fold_numbers(ranks);
}

}  // namespace fabricgate::inline base
