#pragma once

#include <string>

namespace fabricgate::inline model {

// A value, and where the user stated it: a flag, a variable, or a file and line.
template <class Value>
struct Stated {
  Value value;
  std::string origin;
};

}  // namespace fabricgate::inline model
