#pragma once

#include "config/recipe/reference.hpp"

namespace fabricgate::plan {

// Adds each NIC's model from the reference data. The core does this because agents do not have that data. Also replaces
// a port's rate from sysfs with the rate that its driver reported through libibverbs, if there is one.
void add_reference_facts(const References& references, NodeFacts& node);

}  // namespace fabricgate::plan
