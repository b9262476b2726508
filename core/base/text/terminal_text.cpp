#include "base/text/terminal_text.hpp"

#include <algorithm>
#include <array>

#include "fabricgate/text.hpp"

namespace fabricgate::inline base {
namespace {

constexpr std::array<std::string_view, 5> pager_prompts{"---- More ----", "<--- More --->", "---(more)---", "--More--",
                                                        "--more--"};

// Removes a prompt such as "--More--(45%)" from the start of the line. False if the line has none.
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

std::string without_terminal_marks(std::string text) {
  // Most files need no cleaning, so return early. Every entry of `pager_prompts` contains one of the last three strings
  // below.
  const auto holds = [&](std::string_view mark) { return contains(text, mark); };
  if (std::ranges::none_of(std::array{"\x1b", "\b", "\a", "ore--", "ore ---", "ore)--"}, holds)) return text;
  std::size_t length = 0;  // bytes of cleaned text so far, written over the start of `text`
  std::string line;
  bool paged = false;
  for (std::string_view rest = text; !rest.empty();) {
    const char letter = rest.front();
    rest.remove_prefix(letter == '\x1b' ? std::min(escape_length(rest), rest.size()) : 1);
    if (letter == '\b') {
      if (!line.empty()) line.pop_back();
    } else if (letter == '\r' || letter == '\n') {
      paged = drop_pager_prompt(line) || paged;
      // A pager erases its prompt with carriage returns and spaces. Do not turn those into blank lines.
      paged = paged && letter == '\r' && trim(line).empty();
      if (!paged) {
        line += letter;
        length += line.copy(&text[length], line.size());
      }
      line.clear();
    } else if (letter != '\x1b' && letter != '\a' && letter != '\x0f') {
      line += letter;
    }
  }
  drop_pager_prompt(line);
  text.replace(length, std::string::npos, line);
  return text;
}

}  // namespace fabricgate::inline base
