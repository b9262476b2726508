#pragma once

#include "node/engines/control.hpp"

namespace fabricgate::node {

// Runs one rank of a collective of floats, on one GPU, through NCCL.
void run_nccl_rank(const RankSpec& spec, Control& control);

}  // namespace fabricgate::node
