// Holds a node to what it must have: the recipe's `expect`, or else its platform's entry in the catalogue.
#pragma once

#include "base/finding_id.hpp"
#include "plan/selection.hpp"

namespace fabricgate::plan {

// The finding for what was stated, and could not be read from the node.
inline constexpr const char* unchecked_id = "expect.unchecked"_id;
// The finding for NICs that do not show their rate, so that the expected one was taken.
inline constexpr const char* rate_assumed_id = "expect.rate-assumed"_id;

// Whether the finding says that its node has less than it must.
bool is_shortfall(const Finding& finding);

// What the node must have on that fabric. The user's word comes first, key by key; a lower stated rate also
// replaces the count of NICs. A platform's NICs count only for its own fabrics, and in proportion to the job's share of
// the GPUs.
Expectation expected_of(const NodeFacts& node, const Requirements& requirements, const std::string& fabric);

// The GPUs' count and model, and the versions of the driver and NCCL. A job that `uses_gpus` must be offered them.
std::vector<Finding> check_expected_gpus(const NodeFacts& node, const Requirements& requirements, bool uses_gpus);

// The compute NICs' count, rate and firmware. Where the NICs do not show their rate, the expected one becomes the
// detection's, as it does where they fall short of it. NICs that the user named excuse a shortfall.
std::vector<Finding> check_expected_network(const config::Registry& registry, const Selection& selection,
                                            const NodeFacts& node, Detection& detection);

}  // namespace fabricgate::plan
