// Tells a failure of the image or the installation from a failure of a node.
#pragma once

#include "config/request/choice.hpp"
#include "model/protocol/rank.hpp"

namespace fabricgate::plan {

// Throws Error, with the finding's id, if a trial failed because of software that does not suit the nodes: an NCCL that
// needs a newer driver than most have, or a missing library, provider or script in which the nodes do not differ. They
// may be healthy, so the error blames none. `tried` is the trial's nodes, and `fleet` is every node under test.
void require_suitable_software(const std::vector<Finding>& findings, Engine engine, const Description& fabric,
                               const std::vector<NodeFacts>& tried, const std::vector<const NodeFacts*>& fleet);

// The part of that for the fabric's env script. Throws Error "env.script" if it works on no node.
void require_env_script(const Description& fabric, const std::vector<const NodeFacts*>& fleet);

}  // namespace fabricgate::plan
