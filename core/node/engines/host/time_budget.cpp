#include "node/engines/host/time_budget.hpp"

#include <algorithm>
#include <cmath>

namespace fabricgate::node::host {
namespace {

// A traffic shaper allows a fast burst after a pause. An untimed operation of this size uses up that burst.
constexpr double burst_bytes = 1 << 20;
// The gated size is timed over at least this many bytes, so that any remaining burst barely affects the result.
constexpr double least_gated_bytes = 4 << 20;

}  // namespace

void TimeBudget::observe(std::uint64_t bytes, double seconds) {
  // `seconds` was summed over the network, so it may be corrupt. This comparison also replaces a NaN.
  const double sane_seconds = seconds > 1e-9 ? seconds : 1e-9;
  bytes_in_budget_ = static_cast<double>(bytes) / sane_seconds * sweep_.seconds_per_size;
}

std::uint64_t TimeBudget::untimed_bytes(std::uint64_t bytes) const {
  const double affordable = std::max(bytes_in_budget_, burst_bytes);
  return limited() && affordable < static_cast<double>(bytes) ? static_cast<std::uint64_t>(affordable) : bytes;
}

int TimeBudget::iterations(std::uint64_t bytes, bool gated) const {
  const int most = std::max(sweep_.iterations, 1);
  if (!limited()) return most;
  const auto size = static_cast<double>(bytes);
  const double fewest = gated ? std::ceil(least_gated_bytes / size) : 1;
  return static_cast<int>(std::min<double>(std::max(bytes_in_budget_ / size, fewest), most));
}

}  // namespace fabricgate::node::host
