#pragma once

#include "fabricgate/evidence.hpp"

namespace fabricgate::inline model {

// As in "NET/IB over RoCE".
std::string describe_route(const Route& route);

}  // namespace fabricgate::inline model
