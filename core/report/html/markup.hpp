// The pieces that the HTML report is set from.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fabricgate::report::html {

// Markup as it is written in the source. It cannot be made at run time, so no text of a result can become one.
struct Pattern {
  consteval Pattern(const char* literal) : text(literal) {}
  std::string_view text;
};

// A piece of the page. Text gets in only by the constructors, which escape it for an element or a quoted attribute.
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

// Puts each part in the place of a `{}`.
Html markup(Pattern pattern, std::initializer_list<Html> parts = {});
// Likewise for one part, and nothing if that is empty.
Html if_any(Pattern pattern, const Html& part);

// A line of a <dl>; nothing if there is no value.
Html fact(const Html& label, const Html& value);
// A table that scrolls by itself in a narrow window; nothing if there are no rows.
Html table(const Html& headings, const Html& rows);
// A verdict or a severity, as a shape and a word.
Html badge(std::string_view word);
Html bullets(const std::vector<std::string>& lines);

// Both give a dash for a value that is not known.
std::string figure(std::optional<double> value);
std::string percent(std::optional<double> share);
// For a coordinate.
std::string tenths(double value);

}  // namespace fabricgate::report::html
