// Compares a node with what it must have: the recipe's `expect`, or else the node's entry in platforms.yaml.
#pragma once

#include "base/finding_id.hpp"
#include "plan/selection.hpp"

namespace fabricgate::plan {

// The finding for an expected value that could not be read from the node.
inline constexpr const char* unchecked_id = "expect.unchecked"_id;
// The finding for NICs that do not report their rate, so the expected rate was assumed.
inline constexpr const char* rate_assumed_id = "expect.rate-assumed"_id;

// Whether the finding says that its node fails a requirement.
bool is_shortfall(const Finding& finding);

// What the node must have on this fabric. Each key that the user states overrides the platform's. Stating a lower rate
// than the platform's also drops the platform's NIC count. The platform's NIC figures apply only to the fabrics in its
// entry, and are scaled down if the job has only some of the node's GPUs.
Expectation expected_of(const NodeFacts& node, const Requirements& requirements, const Description& fabric);

// Checks the number of GPUs. With `uses_gpus`, it counts only the GPUs that the job can use, and also checks the GPU
// model and the versions of the driver and NCCL.
std::vector<Finding> check_expected_gpus(const NodeFacts& node, const Requirements& requirements,
                                         const GpuVendor& vendor, bool uses_gpus);

// Checks the compute NICs' count, rate and firmware. If their rate is unknown or too low, sets the line rate in
// `detection` to the expected rate. A shortfall is not an error if the user named the NICs.
std::vector<Finding> check_expected_network(const config::Registry& registry, const Selection& selection,
                                            const NodeFacts& node, Detection& detection);

}  // namespace fabricgate::plan
