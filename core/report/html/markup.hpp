// The building blocks of the HTML report, which make sure that all text is escaped.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fabricgate::report::html {

// Literal markup. A Pattern can be made only at compile time, so text from a result can never be taken as markup.
struct Pattern {
  consteval Pattern(const char* literal) : text(literal) {}
  std::string_view text;
};

// A piece of the page. The constructors escape text, so that it is safe in an element or a quoted attribute.
class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  Html& operator+=(const Html& more);
  bool empty() const { return source_.empty(); }
  const std::string& source() const { return source_; }

 private:
  friend Html markup(Pattern pattern, std::initializer_list<Html> parts);
  std::string source_;
};

// Replaces each `{}` in the pattern with the next part.
Html markup(Pattern pattern, std::initializer_list<Html> parts = {});
// Like markup() with one part, but returns nothing if the part is empty.
Html if_any(Pattern pattern, const Html& part);

// A table that scrolls sideways in a narrow window. Returns nothing if there are no rows.
Html table(const Html& headings, const Html& rows);
// A verdict or a severity, as a shape and a word.
Html badge(std::string_view word);
Html bullets(const std::vector<std::string>& lines);

// figure() and percent() return a dash for a value that is not known.
std::string figure(std::optional<double> value);
std::string percent(std::optional<double> share);
// Formats a number with one decimal place, for use as an SVG coordinate.
std::string tenths(double value);

}  // namespace fabricgate::report::html
