// Reads a document that fabricgate wrote. Throws Error, naming the file, if the document has another format or is from
// a newer version.
#pragma once

#include <functional>

#include "base/limit.hpp"
#include "fabricgate/json.hpp"

namespace fabricgate::inline model {

// Reading and rendering a document can take twelve times the memory of its text.
inline constexpr Limit largest_stored{.most = 256U << 20U, .memory_share = 16};

// `kind` is a word such as "result", and `schema` is the version that this release writes. If `take` throws a
// DecodeError, the file is reported as damaged.
void parse_stored(const std::string& text, const std::string& source, const std::string& kind,
                  const std::string& schema, const Limit& size, const std::function<void(const Json&)>& take);

// Returns the file's text in UTF-8, even if an editor saved it in another encoding.
std::string read_stored_text(const std::string& path);

template <class Stored>
Stored read_document(const std::string& path, const std::string& kind) {
  Stored stored;
  parse_stored(read_stored_text(path), path, kind, Stored().schema, largest_stored,
               [&](const Json& json) { read_json(json, stored); });
  return stored;
}

}  // namespace fabricgate::inline model
