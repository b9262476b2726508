#pragma once

#include <array>
#include <ctime>
#include <string>

namespace fabricgate::inline base {

// The present time, by default as in 2026-01-31T09:30:00Z.
inline std::string utc_now(const char* format = "%Y-%m-%dT%H:%M:%SZ") {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), format, std::gmtime(&now));
  return stamp.data();
}

}  // namespace fabricgate::inline base
