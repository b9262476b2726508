#include "node/engines/host/pace.hpp"

#include <algorithm>
#include <cmath>

namespace fabricgate::node::host {
namespace {

// A shaped link lets a burst through after a pause. An untimed operation of this size uses that allowance up.
constexpr double burst_bytes = 1 << 20;
// The size that is judged is timed over at least this much, so that what is left of a burst hardly counts.
constexpr double least_gated_bytes = 4 << 20;

}  // namespace

void Pace::observe(std::uint64_t bytes, double seconds) {
  // Written so that a time spoilt on the wire, even a NaN, still gives a finite pace.
  const double sane_seconds = seconds > 1e-9 ? seconds : 1e-9;
  bytes_in_budget_ = static_cast<double>(bytes) / sane_seconds * sweep_.seconds_per_size;
}

std::uint64_t Pace::untimed_bytes(std::uint64_t bytes) const {
  const double affordable = std::max(bytes_in_budget_, burst_bytes);
  return limited() && affordable < static_cast<double>(bytes) ? static_cast<std::uint64_t>(affordable) : bytes;
}

int Pace::iterations(std::uint64_t bytes, bool gated) const {
  const int most = std::max(sweep_.iterations, 1);
  if (!limited()) return most;
  const auto size = static_cast<double>(bytes);
  const double fewest = gated ? std::ceil(least_gated_bytes / size) : 1;
  return static_cast<int>(std::min<double>(std::max(bytes_in_budget_ / size, fewest), most));
}

}  // namespace fabricgate::node::host
