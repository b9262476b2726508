#include "base/units.hpp"

#include <array>
#include <cmath>

#include "fabricgate/text.hpp"

namespace fabricgate::inline base {
namespace {

std::optional<double> take_number(std::string_view& text) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = to_number<double>(text.substr(0, end));
  text = trim(text.substr(end));
  return number;
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  text = trim(text);
  const auto number = take_number(text);
  if (!number) return std::nullopt;
  const std::string unit = lower(text);
  double scale = unit.empty() || unit == "b" ? 1 : 0;
  double step = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    step *= 1024;
    if (unit == prefix || unit == prefix + "b" || unit == prefix + "i" || unit == prefix + "ib") scale = step;
  }
  const double bytes = *number * scale;
  if (scale == 0 || bytes >= 0x1p53 || (scale == 1 && bytes != std::floor(bytes))) return std::nullopt;
  return static_cast<std::uint64_t>(bytes);
}

std::optional<double> parse_seconds(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 5> units{
      {{"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}}};
  constexpr double longest = 366 * 86400;
  text = trim(text);
  double seconds = 0;
  for (bool first = true; first || !text.empty(); first = false) {
    const auto number = take_number(text);
    if (!number) return std::nullopt;
    const std::string_view unit = text.substr(0, text.find_first_of("0123456789."));
    text.remove_prefix(unit.size());
    const std::string name = unit.empty() && first ? "s" : lower(trim(unit));
    const auto* found = std::ranges::find(units, name, [](const auto& entry) { return entry.first; });
    if (found == units.end()) return std::nullopt;
    seconds += *number * found->second;
  }
  return seconds <= longest ? std::optional(seconds) : std::nullopt;
}

std::string format_size(std::uint64_t bytes) {
  constexpr std::array units{" B", " KiB", " MiB", " GiB", " TiB"};
  std::size_t unit = 0;
  for (; bytes != 0 && bytes % 1024 == 0 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return std::to_string(bytes) + units[unit];
}

std::string format_figure(double value) {
  if (!std::isfinite(value) || value == 0) return value == 0 ? "0" : std::to_string(value);
  const int decimals = std::clamp(3 - static_cast<int>(std::floor(std::log10(std::abs(value)))), 0, 12);
  std::array<char, 400> digits{};
  std::string text(digits.data(),
                   std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr);
  if (decimals > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string format_duration(double seconds) {
  if (seconds < 0.5) return "under 1 s";
  const auto whole = std::llround(std::min(seconds, 1e12));
  const auto two_units = [](long long large, const char* large_unit, long long small, const char* small_unit) {
    return std::to_string(large) + large_unit + (small == 0 ? "" : " " + std::to_string(small) + small_unit);
  };
  if (whole < 60) return std::to_string(whole) + " s";
  if (whole < 3600) return two_units(whole / 60, " min", whole % 60, " s");
  return two_units(whole / 3600, " h", whole % 3600 / 60, " min");
}

}  // namespace fabricgate::inline base
