#pragma once

#include "model/stored/document.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

// Reports which fabric of each class the node has, and why. Adds findings to `result`, and records an error if two
// plugins match equally well.
Inventory take_inventory(const plan::Request& request, const NodeFacts& node, Result& result);

// Runs `detect` on this machine, or on the captured node in `root`.
Document detect(const plan::Request& request, const std::optional<std::string>& root);

}  // namespace fabricgate::workflow
