#pragma once

#include "config/recipe/reference.hpp"

namespace fabricgate::plan {

// Adds to a node's facts what the core knows and its agent does not: the models of its NICs. The rates that the NICs'
// driver told take the place of those in sysfs.
void add_reference_facts(const References& references, NodeFacts& node);

}  // namespace fabricgate::plan
