#pragma once

#include <string>
#include <vector>

namespace fabricgate::report {

// As --format takes them.
inline std::vector<std::string> format_names() {
  return {"text", "json", "junit", "ctrf", "prometheus", "csv", "markdown", "html"};
}

}  // namespace fabricgate::report
