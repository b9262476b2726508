#include "base/host_list.hpp"

#include <map>
#include <set>

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline base {
namespace {

[[noreturn]] void refuse(const std::string& reason) {
  throw Error("input.nodes"_id, "bad node list: " + reason);
}

std::string padded(int number, std::size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

void expand_one(const std::string& name, std::vector<std::string>& hosts) {
  const std::size_t open = name.find('[');
  const std::size_t close = name.find(']');
  if (open == std::string::npos && close == std::string::npos) {
    if (hosts.size() == max_hosts) refuse("it has more than " + std::to_string(max_hosts) + " nodes");
    hosts.push_back(name);
    return;
  }
  if (close == std::string::npos || close < open) refuse("the brackets of " + name + " do not match");
  const auto ranges = split(std::string_view(name).substr(open + 1, close - open - 1), ",");
  if (ranges.empty()) refuse("the brackets of " + name + " are empty");
  for (const std::string& range : ranges) {
    const std::size_t dash = range.find('-');
    const std::string from = range.substr(0, dash);
    const auto first = to_number<int>(from);
    const auto last = dash == std::string::npos ? first : to_number<int>(range.substr(dash + 1));
    if (!first || !last || *last < *first) refuse(range + " is not a number or an ascending range such as 01-04");
    for (long number = *first; number <= *last; ++number) {
      expand_one(name.substr(0, open) + padded(static_cast<int>(number), from.size()) + name.substr(close + 1), hosts);
    }
  }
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

std::vector<std::string> expand_hosts(std::string_view list) {
  std::vector<std::string> hosts;
  std::string name;
  bool in_brackets = false;
  for (const char letter : std::string(list) + "\n") {
    if (letter == '[' || letter == ']') in_brackets = letter == '[';
    if (letter == '\n' || (!in_brackets && contains(", \t\r", {&letter, 1}))) {
      if (!name.empty()) expand_one(std::exchange(name, ""), hosts);
    } else {
      name += letter;
    }
  }
  if (hosts.empty()) refuse("it names no node");
  std::set<std::string> seen;
  for (const std::string& host : hosts) {
    if (!seen.insert(host).second) refuse(host + " is named twice");
  }
  return hosts;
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
