#pragma once

#include "fabricgate/finding.hpp"

namespace fabricgate::report {

// The findings that differ only in their node or check.
struct FoldedFinding {
  const Finding* finding = nullptr;  // the first of them
  std::vector<std::string> nodes;
  std::vector<int> checks;  // counted from 1
};

std::vector<FoldedFinding> fold_findings(const std::vector<Finding>& findings);

}  // namespace fabricgate::report
