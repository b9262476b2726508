#pragma once

#include <limits>

#include "fabricgate/finding.hpp"

namespace fabricgate::inline model {

// One size in a benchmark's table. If the table has both in-place and out-of-place figures, the time and bandwidths
// here are the out-of-place ones.
struct Row {
  std::uint64_t bytes = 0;
  double time_us = 0;
  double algbw_gbs = 0;
  // NaN, which is null in JSON, if the number of ranks is unknown.
  double busbw_gbs = std::numeric_limits<double>::quiet_NaN();
  std::optional<std::uint64_t> wrong;  // wrong values, in-place plus out-of-place; null if they were not counted
  Quote quote;
  FABRICGATE_FIELDS(bytes, time_us, algbw_gbs, busbw_gbs, wrong)
};

}  // namespace fabricgate::inline model
