#include "base/csv.hpp"

#include <array>
#include <cmath>

#include "fabricgate/text.hpp"

namespace fabricgate::inline base {

std::string csv_text(const std::string& text) {
  const std::string_view start = trim(text).substr(0, 1);
  const bool is_number = std::isfinite(to_number<double>(text).value_or(NAN));
  std::string cell = !start.empty() && contains("=+-@", start) && !is_number ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + "\"";
}

std::string csv_number(std::optional<double> number) {
  if (!number || !std::isfinite(*number)) return "";
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), *number).ptr};
}

}  // namespace fabricgate::inline base
