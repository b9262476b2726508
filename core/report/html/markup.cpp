#include "report/html/markup.hpp"

#include <cmath>

#include <fmt/format.h>

#include "base/units.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::report::html {
namespace {

// Unicode's bidirectional marks reorder the text after them, which could make one name look like another.
std::optional<unsigned> direction_mark(std::string_view text) {
  if (text.size() < 3 || text[0] != '\xe2' || (text[1] != '\x80' && text[1] != '\x81')) return std::nullopt;
  const unsigned code = (text[1] == '\x80' ? 0x2000U : 0x2040U) + (static_cast<unsigned char>(text[2]) & 0x3fU);
  if ((code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069)) return code;
  return std::nullopt;
}

}  // namespace

Html::Html(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    const char letter = text.front();
    if (const auto mark = direction_mark(text)) {
      source_ += fmt::format("\\u{:04x}", *mark);
      text.remove_prefix(2);
    } else if (std::string_view("&<>\"'\n\t").find(letter) != std::string_view::npos) {
      source_ += "&#" + std::to_string(static_cast<int>(letter)) + ";";
    } else {
      source_ += printable(text.substr(0, 1));
    }
  }
}

Html& Html::operator+=(const Html& more) {
  source_ += more.source_;
  return *this;
}

Html markup(Pattern pattern, std::initializer_list<Html> parts) {
  Html filled;
  for (const Html& part : parts) {
    const std::size_t gap = pattern.text.find("{}");
    filled.source_.append(pattern.text.substr(0, gap)).append(part.source_);
    pattern.text = pattern.text.substr(gap).substr(2);  // throws if the pattern has too few `{}`
  }
  filled.source_ += pattern.text;
  return filled;
}

Html if_any(Pattern pattern, const Html& part) {
  return part.empty() ? Html() : markup(pattern, {part});
}

Html table(const Html& headings, const Html& rows) {
  if (rows.empty()) return {};
  return markup("<div class='scroll'><table><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table></div>\n",
                {headings, rows});
}

Html badge(std::string_view word) {
  return markup("<span class='badge {}'>{}</span>", {word, word});
}

Html bullets(const std::vector<std::string>& lines) {
  Html items;
  for (const std::string& line : lines) items += markup("<li>{}</li>", {line});
  return if_any("<ul>{}</ul>\n", items);
}

std::string figure(std::optional<double> value) {
  return value && std::isfinite(*value) ? format_figure(*value) : "–";
}

std::string percent(std::optional<double> share) {
  return share && std::isfinite(*share) ? fmt::format("{:.0f}%", *share * 100) : "–";
}

std::string tenths(double value) {
  return fmt::format("{:.1f}", std::isfinite(value) ? value : 0);
}

}  // namespace fabricgate::report::html
