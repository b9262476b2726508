// Reads NCCL_ALGO: a list of the algorithms that NCCL may use, or after "^" of those that it may not.
#pragma once

#include "model/protocol/collective.hpp"

namespace fabricgate::inline model {

// The list that applies to one collective. A setting may hold several, as in "Ring;AllReduce:Tree,NVLS".
std::string algorithms_for(Collective collective, const std::string& setting);

// An empty list allows every algorithm.
bool allows_algorithm(const std::string& list, std::string_view algorithm);

}  // namespace fabricgate::inline model
