#pragma once

#include "fabricgate/samples.hpp"

namespace fabricgate::hccl {

Samples made_up_samples();

}  // namespace fabricgate::hccl
