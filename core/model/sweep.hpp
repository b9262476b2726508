// What `sweep` adds to a result. The field names are public JSON: never rename or remove one.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate::inline model {

// The results for one value of the swept variable.
struct SweepValue {
  std::string value;
  bool baseline = false;  // a run on the fallback fabric, for comparison only; never recommended
  std::vector<double> busbw_gbs;
  std::optional<double> min_gbs;
  std::optional<double> median_gbs;
  std::optional<double> max_gbs;
  std::optional<double> gdr_share;
  std::optional<double> predicted_gdr_share;
  std::vector<std::string> failures;  // the reason for each repeat that gave no valid measurement
  FABRICGATE_FIELDS(value, baseline, busbw_gbs, min_gbs, median_gbs, max_gbs, gdr_share, predicted_gdr_share, failures)
};

struct SweepResult {
  std::string variable;
  std::optional<std::uint64_t> bytes;
  int repeats = 3;
  std::vector<SweepValue> values;  // the most preferred first
  std::optional<std::string> recommended;
  std::string conclusion;
  std::map<std::string, std::string> setup;  // what was measured: the check, fabric, nodes and versions
  FABRICGATE_FIELDS(variable, bytes, repeats, values, recommended, conclusion, setup)
};

}  // namespace fabricgate::inline model
