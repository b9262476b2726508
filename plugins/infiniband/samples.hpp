#pragma once

#include "fabricgate/samples.hpp"

namespace fabricgate {

Samples infiniband_samples();

}  // namespace fabricgate
