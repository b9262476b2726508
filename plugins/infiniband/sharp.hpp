// SHARP: InfiniBand switches add up the data of an all-reduce. NCCL calls such a network CollNet.
#pragma once

#include "fabricgate/description.hpp"
#include "fabricgate/evidence.hpp"

namespace fabricgate {

void describe_sharp(Description& description);
Assessment assess_sharp(const Evidence& evidence);

}  // namespace fabricgate
