// Reads what a plugin's description says about other fabrics, variables and features.
#pragma once

#include "fabricgate/description.hpp"
#include "fabricgate/facts.hpp"
#include "model/checks.hpp"

namespace fabricgate::inline model {

// Whether `names` has the fabric itself, or the one that it refines.
bool is_one_of(const Description& fabric, const std::vector<std::string>& names);

// Whether the fabric forbids changing this variable.
bool is_fixed(const Description& fabric, const std::string& variable);
// Throws Error "env.fixed". `change` is as in "--env sets NCCL_PROTO to LL".
[[noreturn]] void refuse_fixed(const Description& fabric, const std::string& change);

// Empty if the fabric's env script ran on the node, or if the facts do not say.
std::string why_script_fails(const NodeFacts& node, const Description& fabric);

// Whether a fabric's features apply to a job of this check. `hosts` is null if it is not known.
bool has_features(const Check& check, std::optional<int> hosts);
bool is_required(const FabricFeature& feature, const Parameters& parameters);
// A warning that a required feature was not checked. `needs` names what does check it.
Finding not_required_here(const FabricFeature& feature, const std::string& needs);
// The variables that make NCCL use the features which this job must use. Null if it must use none.
std::optional<Env> feature_env(const Description& fabric, const Parameters& parameters, const Check& check, int hosts);

}  // namespace fabricgate::inline model
