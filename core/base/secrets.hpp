#pragma once

#include <string_view>

namespace fabricgate::inline base {

// Whether a variable, a path or a line of text looks as if it holds a password, a token or a key.
bool names_a_secret(std::string_view text);

}  // namespace fabricgate::inline base
