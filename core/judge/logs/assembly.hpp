#pragma once

#include <memory>

#include "judge/logs/section.hpp"

namespace fabricgate::judge {

// Builds the runs, by deciding which process logs belong to which results table.
std::vector<Run> assemble_runs(const std::vector<std::unique_ptr<Section>>& sections);

}  // namespace fabricgate::judge
