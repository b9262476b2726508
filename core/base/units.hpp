// Sizes, durations and figures, as users type and read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fabricgate::inline base {

// Parses a size such as "16G", "16GiB", "1.5 MB" or "4096". As in nccl-tests, K, M and G are powers of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);
// Parses a duration such as "90s", "30m0s", "1h30m" or "500ms". A number with no unit means seconds.
std::optional<double> parse_seconds(std::string_view text);

// Formats a size, as in "16 GiB", and never rounds: a size that is not a whole number of KiB is given in bytes.
std::string format_size(std::uint64_t bytes);
// Formats a number to four significant digits, with no exponent and no trailing zeros.
std::string format_figure(double value);
// Formats a time for people, as in "45 s", "12 min 30 s" or "3 h 20 min".
std::string format_duration(double seconds);

}  // namespace fabricgate::inline base
