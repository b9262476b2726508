#pragma once

#include "fabricgate/samples.hpp"

namespace fabricgate {

Samples nvls_samples();

}  // namespace fabricgate
