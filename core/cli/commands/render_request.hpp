#pragma once

#include "cli/command.hpp"
#include "cluster/manifests/rendering.hpp"

namespace fabricgate::cli {

// As the Containerfile's build command tags it.
std::string default_agent_image();

// What the flags and the recipe ask `render` for. What the user should know of it goes to `notes`.
cluster::Rendering read_rendering(const Invocation& invocation, const std::string& form, std::vector<Finding>& notes);

CliCommand render_command();

}  // namespace fabricgate::cli
