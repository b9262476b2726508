// The rules for a plugin's name.
#pragma once

#include <string>

namespace fabricgate::config {

inline bool is_name(const std::string& name) {
  return !name.empty() && name.front() != '-' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
}

// Recipes and results use these words in place of a fabric's name, so no plugin may have them.
inline bool is_reserved(const std::string& name) {
  return name == "any" || name == "auto" || name == "intranode" || name == "mixed" || name == "other" ||
         name == "unknown";
}

}  // namespace fabricgate::config
