#pragma once

#include <memory>

#include "judge/logs/section.hpp"

namespace fabricgate::judge {

// Decides which processes and which tables belong together.
std::vector<Run> assemble_runs(const std::vector<std::unique_ptr<Section>>& sections);

}  // namespace fabricgate::judge
