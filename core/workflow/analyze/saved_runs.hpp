#pragma once

#include "workflow/analyze/analysis.hpp"

namespace fabricgate::workflow {

// Like `analyze`, but it reads each path separately. A path may also be a saved result or an --out folder.
Analysis analyze_saved(const std::vector<std::string>& paths, const plan::Request& request, const judge::Judge& judge);

}  // namespace fabricgate::workflow
