// The plugins' own settings, held against what the plugins declare.
#pragma once

#include "config/plugins/registry.hpp"
#include "config/recipe/recipe.hpp"

namespace fabricgate::config {

using StatedParameters = std::map<std::string, Stated<std::string>>;

// Throws Error `error_id` for a name that none of the plugins declares, or a value that does not fit it.
Parameters check_parameters(const StatedParameters& stated, const std::vector<const Plugin*>& plugins,
                            const std::string& error_id);

// A fabric's design, as values for its plugin's parameters.
struct Profile {
  std::string path;
  const Plugin* plugin = nullptr;
  Parameters parameters;
};

// `name` is a file, or one of the profiles in `folder`. Throws Error "input.profile".
Profile read_profile(const std::string& name, const std::string& folder, const Registry& registry);

}  // namespace fabricgate::config
