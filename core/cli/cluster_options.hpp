#pragma once

#include "cli/arguments.hpp"
#include "manifest/shape.hpp"
#include "recipe/recipe.hpp"

namespace fabricgate {

// From --image, --agent-image, --namespace, --node-selector, --toleration and --image-pull-secret, and then the recipe.
ClusterOptions read_cluster_options(const Arguments& arguments, const Recipe& recipe);

}  // namespace fabricgate
