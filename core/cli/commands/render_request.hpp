#pragma once

#include "cli/command.hpp"
#include "cluster/manifests/rendering.hpp"

namespace fabricgate::cli {

// The image tag that the build command in the Containerfile uses.
std::string default_agent_image();

// Reads what to render from the flags and the recipe. Warnings for the user are added to `notes`.
cluster::Rendering read_rendering(const Invocation& invocation, const std::string& form, std::vector<Finding>& notes);

// Builds the manifest or script. `form` is a value of --as.
RenderedWorkload render_workload(const cluster::Rendering& rendering, const std::string& form);

}  // namespace fabricgate::cli
