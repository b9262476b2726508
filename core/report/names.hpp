#pragma once

#include <string>
#include <vector>

namespace fabricgate::report {

// The values that --format accepts.
inline std::vector<std::string> format_names() {
  return {"text", "json", "junit", "ctrf", "prometheus", "csv", "markdown", "html"};
}

}  // namespace fabricgate::report
