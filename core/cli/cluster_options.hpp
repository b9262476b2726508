#pragma once

#include "cli/arguments.hpp"
#include "cluster/manifests/shape.hpp"
#include "config/recipe/recipe.hpp"

namespace fabricgate::cli {

// Reads --image, --agent-image, --namespace, --node-selector, --toleration and --image-pull-secret. A flag overrides
// the recipe.
cluster::ClusterOptions read_cluster_options(const Arguments& arguments, const config::Recipe& recipe);

}  // namespace fabricgate::cli
