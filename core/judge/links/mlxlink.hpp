#pragma once

#include "model/link_health.hpp"

namespace fabricgate::judge {

// Reads the JSON that mlxlink and mstlink print. Null if it has neither the module's nor the signal's figures.
std::optional<CableStatus> read_mlxlink(std::string_view output);

}  // namespace fabricgate::judge
