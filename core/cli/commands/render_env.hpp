// The variables of a rendered workload's ranks. Unlike a live run, it knows nothing of the nodes' own settings.
#pragma once

#include "cluster/manifests/rendering.hpp"
#include "plan/request.hpp"

namespace fabricgate::cli {

// The fabrics that the workload uses, starting with the one that the check tests.
using Fabrics = std::vector<const Description*>;

// Sets the pod's variables, the patterns to unset and the env scripts. Throws Error "env.fixed" if the request would
// change a variable that the fabric fixes.
void set_rank_env(const plan::Request& request, const Check& check, const Fabrics& fabrics,
                  cluster::Rendering& rendering, std::vector<Finding>& notes);

}  // namespace fabricgate::cli
