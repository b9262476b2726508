#pragma once

#include "model/stored/document.hpp"

namespace fabricgate::workflow {

// The measurements in a result of `accept` that the baseline has a figure for, each as one run at the median speed of
// its groups. `accept` has already judged the slowest group.
std::vector<Judgement> runs_in_acceptance(const Document& document, const Baseline& baseline);

}  // namespace fabricgate::workflow
