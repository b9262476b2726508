#pragma once

#include "fabricgate/samples.hpp"

namespace fabricgate {

Samples roce_samples();

}  // namespace fabricgate
