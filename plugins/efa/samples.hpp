#pragma once

#include "fabricgate/samples.hpp"

namespace fabricgate {

Samples efa_samples();

}  // namespace fabricgate
