#pragma once

#include "fabricgate/evidence.hpp"

namespace fabricgate::inline model {

// Describes a route for reports, as in "NET/IB on RoCE ports".
std::string describe_route(const Route& route);

}  // namespace fabricgate::inline model
