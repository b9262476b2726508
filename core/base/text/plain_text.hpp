// Removes what editors, web pages and terminals add to a text. The text must already be UTF-8: see text_source.hpp.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/finding_id.hpp"

namespace fabricgate::inline base {

// Turns every line ending into LF and every no-break space into a plain space. Removes colour codes, pager prompts,
// zero-width characters, and all control characters except tab and LF.
std::string plain_text(std::string text);

// Calls `read_text`, then `plain_text`. For configuration files. Null if the file is binary or has a NUL byte.
std::optional<std::string> read_plain_text(const std::string& path, std::size_t limit,
                                           const char* limit_id = "input.unreadable"_id);

// Strips a pair of typographic quotes from around the text, if it has them. YAML does not treat them as quotes.
std::string_view inside_smart_quotes(std::string_view text);

}  // namespace fabricgate::inline base
