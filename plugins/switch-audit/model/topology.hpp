// The cabling in the form that `localize --topology` reads.
#pragma once

#include "fabricgate/switch.hpp"
#include "wiring.hpp"

namespace switch_audit {

// Groups the servers by the leaves that they share, then adds the spines and super-spines above them.
std::vector<fabricgate::Switch> export_topology(const Wiring& wiring);

}  // namespace switch_audit
