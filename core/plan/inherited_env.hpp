#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::plan {

// What any rank inherits on the node, from the environment and from nccl.conf.
Env inherited_settings(const NodeFacts& facts);

// What a plugin's own program inherits on the node. A staged node's facts have no process, so there it is this one's.
Env inherited_env(const NodeFacts& facts, const Description& fabric);

}  // namespace fabricgate::plan
