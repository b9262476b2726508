#include "base/text/terminal_text.hpp"

#include <algorithm>
#include <array>

#include "fabricgate/text.hpp"

namespace fabricgate::inline base {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::array<std::string_view, 5> pager_prompts{"---- More ----", "<--- More --->", "---(more)---", "--More--",
                                                        "--more--"};

// Takes a pager's prompt, and its "(45%)", off the start of the line.
bool drop_pager_prompt(std::string& line) {
  const std::size_t start = std::min(line.find_first_not_of(' '), line.size());
  for (const std::string_view prompt : pager_prompts) {
    if (line.compare(start, prompt.size(), prompt) != 0) continue;
    line.erase(0, start + prompt.size());
    if (const std::size_t end = line.find("%)"); line.starts_with('(') && end <= 4) line.erase(0, end + 2);
    return true;
  }
  return false;
}

}  // namespace

std::size_t escape_length(std::string_view text) {
  if (text.size() < 2) return 1;
  if (text[1] == ']') return std::min(text.find_first_of("\a\x1b", 2), text.size() - 1) + 1;
  if (text[1] != '[') return text[1] == '(' ? 3 : 2;
  return std::min(text.find_first_not_of("0123456789;:?", 2), text.size() - 1) + 1;
}

std::string without_terminal_marks(std::string bytes) {
  const auto holds = [&](std::string_view mark) { return bytes.find(mark) != none; };
  const bool marked = std::ranges::any_of(std::array{"\x1b", "\b", "\a", "ore--", "ore ---", "ore)--"}, holds);
  if (!marked || bytes.find('\0') != none) return bytes;
  std::string shown;
  std::string line;
  bool paged = false;
  for (std::string_view rest = bytes; !rest.empty();) {
    const char letter = rest.front();
    rest.remove_prefix(letter == '\x1b' ? std::min(escape_length(rest), rest.size()) : 1);
    if (letter == '\b') {
      if (!line.empty()) line.pop_back();
    } else if (letter == '\r' || letter == '\n') {
      paged = drop_pager_prompt(line) || paged;
      // A pager wipes its prompt with carriage returns, which end no line.
      paged = paged && letter == '\r' && trim(line).empty();
      if (!paged) shown.append(line).push_back(letter);
      line.clear();
    } else if (letter != '\x1b' && letter != '\a' && letter != '\x0f') {
      line += letter;
    }
  }
  drop_pager_prompt(line);
  return shown + line;
}

}  // namespace fabricgate::inline base
