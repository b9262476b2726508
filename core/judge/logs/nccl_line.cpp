#include "judge/logs/nccl_line.hpp"

#include <cstring>

#include "judge/logs/scan.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::size_t level_length = std::string_view("NCCL INFO ").size();

std::size_t find_level(std::string_view line, std::size_t from) {
  for (std::size_t at = line.find('N', from); at != none && at + level_length <= line.size();
       at = line.find('N', at + 1)) {
    const char* here = line.data() + at;
    if (std::memcmp(here, "NCCL INFO ", level_length) == 0 || std::memcmp(here, "NCCL WARN ", level_length) == 0)
      return at;
  }
  return none;
}

bool is_host_letter(char letter) {
  return is_digit(letter) || (lower(letter) >= 'a' && lower(letter) <= 'z') || letter == '-' || letter == '_' ||
         letter == '.';
}

struct Prefix {
  std::size_t start = 0;
  std::string_view host;
  std::uint64_t process = 0;
};

// Parses "host:pid:tid [dev]" backwards, from the space before "[dev]".
std::optional<Prefix> prefix_ending_at(std::string_view line, std::size_t space) {
  std::size_t at = space;
  std::size_t digits_end = at;
  for (int field = 0; field < 2; ++field) {
    digits_end = at;
    while (at > 0 && is_digit(line[at - 1])) --at;
    if (at == digits_end || at == 0 || line[--at] != ':') return std::nullopt;
  }
  const std::size_t host_end = at;
  while (at > 0 && is_host_letter(line[at - 1])) --at;
  Prefix prefix{at, line.substr(at, host_end - at)};
  std::from_chars(line.data() + host_end + 1, line.data() + digits_end, prefix.process);
  return prefix;
}

// Searches backwards for the prefix, because a warning has a file name or a function signature between its prefix and
// "NCCL WARN".
std::optional<Prefix> prefix_before(std::string_view line, std::size_t level) {
  for (std::size_t at = level; at > 1;) {
    if (line[--at] != '[' || line[at - 1] != ' ') continue;
    if (auto prefix = prefix_ending_at(line, at - 1)) return prefix;
  }
  return std::nullopt;
}

}  // namespace

std::optional<NcclLine> parse_nccl_line(std::string_view line) {
  const std::size_t level = find_level(line, 0);
  if (level == none) return std::nullopt;
  const Prefix prefix = prefix_before(line, level).value_or(Prefix{level});
  const std::size_t start = level + level_length;
  std::size_t end = find_level(line, start);
  if (end == none) {
    end = line.size();
  } else if (const auto next = prefix_before(line.substr(start), end - start)) {
    end = start + next->start;
  }
  return NcclLine{.before = line.substr(0, prefix.start),
                  .host = prefix.host,
                  .process = prefix.process,
                  .warning = line[level + 5] == 'W',
                  .text = line.substr(prefix.start, end - prefix.start),
                  .message = trim(line.substr(start, end - start)),
                  .rest = line.substr(end)};
}

}  // namespace fabricgate::judge
