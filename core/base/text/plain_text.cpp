#include "base/text/plain_text.hpp"

#include <algorithm>
#include <array>

#include "base/text/terminal_text.hpp"
#include "base/text/text_source.hpp"

namespace fabricgate::inline base {
namespace {

struct Replacement {
  std::string_view from;
  std::string_view to;  // never longer than `from`, so the text can be rewritten in place
};

constexpr std::array<Replacement, 10> replacements{{
    {"\r\n", "\n"},
    {"\r", "\n"},
    {"\u00A0", " "},  // no-break space
    {"\u2007", " "},  // figure space
    {"\u2009", " "},  // thin space
    {"\u202F", " "},  // narrow no-break space
    {"\u3000", " "},  // ideographic space
    {"\u200B", ""},   // zero-width space
    {"\u2060", ""},   // word joiner
    {"\uFEFF", ""},   // byte order mark, left inside by joining two files
}};

// The character that starts `text`, and what to write for it.
Replacement next_replacement(std::string_view text) {
  const auto byte = static_cast<unsigned char>(text.front());
  const std::string_view same = text.substr(0, 1);
  if ((byte >= ' ' && byte < 0x80) || byte == '\n' || byte == '\t') return {same, same};
  const auto starts = [text](const Replacement& listed) { return text.starts_with(listed.from); };
  if (const auto* listed = std::ranges::find_if(replacements, starts); listed != replacements.end()) return *listed;
  return {same, byte < ' ' ? "" : same};
}

}  // namespace

std::string plain_text(std::string text) {
  std::erase(text, '\0');
  text = without_terminal_marks(std::move(text));
  std::size_t length = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const auto [from, to] = next_replacement(rest);
    for (const char byte : to) text[length++] = byte;
    rest.remove_prefix(from.size());
  }
  text.resize(length);
  return text;
}

std::optional<std::string> read_plain_text(const std::string& path, std::size_t limit, const char* limit_id) {
  std::optional<std::string> text = read_text(path, limit, limit_id);
  // A crash can leave a run of NULs in place of some lines. Ignoring them could drop a floor or a faulty setting.
  if (!text || text->find('\0') != std::string::npos) return std::nullopt;
  return plain_text(std::move(*text));
}

std::string_view inside_smart_quotes(std::string_view text) {
  constexpr std::size_t width = 3;
  const auto is_quote = [](std::string_view letter) {
    return letter == "“" || letter == "”" || letter == "„" || letter == "‘" || letter == "’";
  };
  if (text.size() < 2 * width || !is_quote(text.substr(0, width)) || !is_quote(text.substr(text.size() - width))) {
    return text;
  }
  return text.substr(width, text.size() - 2 * width);
}

}  // namespace fabricgate::inline base
