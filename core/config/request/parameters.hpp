// Checks the parameters from a recipe, a profile or a flag against the parameters that the plugins declare.
#pragma once

#include "config/plugins/registry.hpp"
#include "config/recipe/recipe.hpp"

namespace fabricgate::config {

using StatedParameters = std::map<std::string, Stated<std::string>>;

// Throws Error `error_id` for a name that none of the plugins declares, or for a value that is not allowed.
Parameters check_parameters(const StatedParameters& stated, const std::vector<const Plugin*>& plugins,
                            const std::string& error_id);

// The intended design of a network, given as values for the parameters of its fabric's plugin.
struct Profile {
  std::string path;
  const Plugin* plugin = nullptr;
  Parameters parameters;
};

// `name` is a file, or one of the profiles in `folder`. Throws Error "input.profile".
Profile read_profile(const std::string& name, const std::string& folder, const Registry& registry);

}  // namespace fabricgate::config
