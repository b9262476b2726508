#pragma once

#include <optional>
#include <string>

namespace fabricgate::inline base {

// A quoted cell that no spreadsheet takes for a formula.
std::string csv_text(const std::string& text);
// Empty if it is not known.
std::string csv_number(std::optional<double> number);

}  // namespace fabricgate::inline base
