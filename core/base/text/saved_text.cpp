#include "base/text/saved_text.hpp"

#include <boost/locale/encoding_utf.hpp>

namespace fabricgate::inline base {
namespace {

using boost::locale::conv::utf_to_utf;

std::u32string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (std::size_t index = 0; index + 1 < bytes.size(); index += 2) {
    const auto first = static_cast<unsigned char>(bytes[index]);
    const auto second = static_cast<unsigned char>(bytes[index + 1]);
    units += static_cast<char16_t>(big_endian ? first * 256 + second : second * 256 + first);
  }
  return utf_to_utf<char32_t>(units);
}

// Only its quotes and its no-break space can change what a recipe means.
std::u32string from_windows_1252(std::string_view bytes) {
  constexpr std::u32string_view quotes = U"‘’“”";
  std::u32string letters;
  for (const char byte : bytes) {
    const char32_t code = static_cast<unsigned char>(byte);
    letters += code >= 0x91 && code <= 0x94 ? quotes[code - 0x91] : code;
  }
  return letters;
}

std::u32string decode(std::string_view bytes) {
  // With no byte order mark, the zero half of the first letter gives UTF-16 away.
  if (bytes.starts_with("\xFE\xFF") || (bytes.size() > 1 && bytes[0] == 0)) return from_utf16(bytes, true);
  if (bytes.starts_with("\xFF\xFE") || (bytes.size() > 1 && bytes[1] == 0)) return from_utf16(bytes, false);
  try {
    return utf_to_utf<char32_t>(std::string(bytes), boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    return from_windows_1252(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  }
}

}  // namespace

std::optional<std::string> clean_text(std::string_view bytes) {
  constexpr std::u32string_view spaces = U"\u00A0\u2007\u2009\u202F\u3000";
  constexpr std::u32string_view invisible = U"\uFEFF\u200B\u2060";
  std::u32string cleaned;
  char32_t previous = 0;
  for (const char32_t letter : decode(bytes)) {
    if (letter == U'\r' || letter == U'\n') {
      if (letter == U'\r' || previous != U'\r') cleaned += U'\n';
    } else if (letter < U' ' && letter != U'\t') {
      return std::nullopt;
    } else if (invisible.find(letter) == std::u32string_view::npos) {
      cleaned += spaces.find(letter) == std::u32string_view::npos ? letter : U' ';
    }
    previous = letter;
  }
  return utf_to_utf<char>(cleaned);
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
