// The part of `render` that handles a benchmark program supplied by a plugin.
#pragma once

#include "cli/arguments.hpp"
#include "cluster/manifests/rendering.hpp"
#include "plan/request.hpp"

namespace fabricgate::cli {

// Asks the plugin for its benchmark's command line. No real node is available, so the plugin is given only a device
// count. Throws Error if the plugin rejects the settings.
void prepare_program(const Arguments& arguments, const plan::Request& request, const Check& check,
                     cluster::Rendering& rendering, std::vector<Finding>& notes);

}  // namespace fabricgate::cli
