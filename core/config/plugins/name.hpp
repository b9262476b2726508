// What a plugin may be called.
#pragma once

#include <string>

namespace fabricgate::config {

inline bool is_name(const std::string& name) {
  return !name.empty() && name.front() != '-' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
}

// The words that recipes and results use for what is not one plugin's fabric.
inline bool is_reserved(const std::string& name) {
  return name == "any" || name == "auto" || name == "intranode" || name == "mixed" || name == "other" ||
         name == "unknown";
}

}  // namespace fabricgate::config
