#pragma once

#include <optional>
#include <string>

namespace fabricgate::inline base {

// A quoted CSV cell. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_text(const std::string& text);
// An empty cell if the number is missing or not finite.
std::string csv_number(std::optional<double> number);

}  // namespace fabricgate::inline base
