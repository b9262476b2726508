// Cleans up text that was captured from a terminal session.
#pragma once

#include <string>
#include <string_view>

namespace fabricgate::inline base {

// The length of the escape sequence that begins the text.
std::size_t escape_length(std::string_view text);

// Removes escape sequences, bells and pager prompts, and applies backspaces.
std::string without_terminal_marks(std::string text);

}  // namespace fabricgate::inline base
