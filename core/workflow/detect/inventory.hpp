#pragma once

#include "model/stored/document.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

// Which fabric of each class the node has, and why. It adds its findings to `result`, and records an error for a tie.
Inventory take_inventory(const plan::Request& request, const NodeFacts& node, Result& result);

// `detect`, for this machine or for the captured node in `root`.
Document detect(const plan::Request& request, const std::optional<std::string>& root);

}  // namespace fabricgate::workflow
