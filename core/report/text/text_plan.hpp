#pragma once

#include "model/result.hpp"

namespace fabricgate::report {

// A label and its text; the label is empty where the text goes on from the line above.
using PlanLine = std::pair<std::string, std::string>;

// The platform, NICs and variables of a check's nodes, each with its origin. Nodes that are alike share a line.
std::vector<PlanLine> plan_lines(const CheckResult& check);

}  // namespace fabricgate::report
