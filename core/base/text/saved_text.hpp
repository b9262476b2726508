#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fabricgate::inline base {

// A file as an editor saved it, in UTF-8 with plain spaces and LF line ends. Null if it is binary.
std::optional<std::string> clean_text(std::string_view bytes);

// The text between a pair of typographic quotes, which YAML takes for letters; all of it if there is no such pair.
std::string_view inside_smart_quotes(std::string_view text);

}  // namespace fabricgate::inline base
