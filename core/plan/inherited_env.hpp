#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::plan {

// The variables that every rank on the node inherits, from the environment and from nccl.conf.
Env inherited_settings(const NodeFacts& facts);

// What the fabric's env script changed on the node. It is empty if the fabric or the node has no script.
ScriptEnv script_env(const NodeFacts& facts, const Description& fabric);

// The variables that a plugin's benchmark program inherits on the node. A staged node's facts include no environment,
// so for a staged node this returns the current process's environment, limited to the variables that the plugin asks
// for.
Env inherited_env(const NodeFacts& facts, const Description& fabric);

}  // namespace fabricgate::plan
