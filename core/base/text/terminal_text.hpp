// What a terminal's log holds beside the text that was shown.
#pragma once

#include <string>
#include <string_view>

namespace fabricgate::inline base {

// The length of the escape sequence that begins the text.
std::size_t escape_length(std::string_view text);

// Less escape sequences, bells, what backspaces rubbed out, and a pager's prompts. Bytes with a NUL stay as they are.
std::string without_terminal_marks(std::string bytes);

}  // namespace fabricgate::inline base
