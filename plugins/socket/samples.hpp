#pragma once

#include "fabricgate/samples.hpp"

namespace fabricgate {

Samples socket_samples();

}  // namespace fabricgate
