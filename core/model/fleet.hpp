// Tells a fleet's saved logs from a search. Both give a `Localization`.
#pragma once

#include "model/localization.hpp"

namespace fabricgate::inline model {

// True if `analyze` made it. The result then has a check for every run, where a search has one sample.
inline bool is_from_logs(const Localization& found) {
  return !found.trials.empty() && found.trials.front().source.has_value();
}

}  // namespace fabricgate::inline model
