// Parses JSON that comes from outside the program, in time and memory that are linear in its size.
#pragma once

#include "base/limit.hpp"
#include "fabricgate/json.hpp"

namespace fabricgate::inline base {

// Throws Error, naming `source`, if the text is over the limit `size`. Tiny values take far more memory than text, so
// `size` also limits the number of values, of objects, and of items in one list or object.
// Throws DecodeError if the text is malformed or nested too deeply. Its message can follow "the file is".
Json parse_json(std::string_view text, const std::string& source, const Limit& size);

}  // namespace fabricgate::inline base
