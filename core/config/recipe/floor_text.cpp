#include <cmath>
#include <stdexcept>

#include "config/recipe/recipe.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {

double parse_floor(std::string_view text) {
  const auto refusal = [whole = std::string(text)](const std::string& reason) {
    return std::invalid_argument("\"" + whole + "\" " + reason);
  };
  text = trim(text);
  if (text.starts_with('<') || text.starts_with("≤") || text.starts_with("!")) {
    throw refusal("is not a floor, because an upper bound would pass a broken network; write it as >= 400");
  }
  for (const std::string_view sign : {">=", "≥", ">"}) {
    if (text.starts_with(sign)) text = trim(text.substr(sign.size()));
  }
  double figure = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), figure);
  if (error != std::errc() || !std::isfinite(figure))
    throw refusal("is not a bandwidth; write it as 400, or \">= 400 GB/s\"");
  if (figure <= 0) throw refusal("would pass anything; a floor must be above zero");

  // In the unit, only the case of the B matters: B is bytes, and b is bits.
  const std::string_view unit = trim({end, text.end()});
  if (unit.empty()) return figure;
  const std::string rest = lower(unit.substr(1));
  const std::size_t prefix = std::string_view("mgt").find(lower(unit[0]));
  const bool bits = rest == "bit/s" || rest == "bits/s" || rest == "bit";
  if (prefix == std::string_view::npos || !(bits || rest == "b/s" || rest == "bps")) {
    throw refusal("has an unknown unit; use GB/s or Gb/s, and a point for decimals");
  }
  if (unit == "gb/s") throw refusal("could be bytes or bits; write GB/s or Gb/s");
  const double gbs = figure * std::array{1e-3, 1.0, 1e3}[prefix] / (bits || unit[1] == 'b' ? 8 : 1);
  if (!std::isnormal(gbs)) throw refusal("is out of range");
  return gbs;
}

}  // namespace fabricgate::config
