// The part of `render` for a plugin's own benchmark.
#pragma once

#include "cli/arguments.hpp"
#include "cluster/manifests/rendering.hpp"
#include "plan/request.hpp"

namespace fabricgate::cli {

// Asks the plugin for its command, with no node to show it. Throws Error for settings with which it would not run.
void prepare_program(const Arguments& arguments, const plan::Request& request, const Check& check,
                     cluster::Rendering& rendering, std::vector<Finding>& notes);

}  // namespace fabricgate::cli
