#pragma once

#include <limits>

#include "fabricgate/finding.hpp"

namespace fabricgate::inline model {

// One size in a benchmark's table. Where the table has both, these are the out-of-place figures.
struct Row {
  std::uint64_t bytes = 0;
  double time_us = 0;
  double algbw_gbs = 0;
  double busbw_gbs =
      std::numeric_limits<double>::quiet_NaN();  // stays so, and is null in JSON, if the ranks are unknown
  std::optional<std::uint64_t> wrong;            // in both halves; null if they were not counted
  Quote quote;
  FABRICGATE_FIELDS(bytes, time_us, algbw_gbs, busbw_gbs, wrong)
};

}  // namespace fabricgate::inline model
