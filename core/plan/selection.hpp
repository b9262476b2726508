#pragma once

#include "config/request/choice.hpp"

namespace fabricgate::plan {

// Never falls back from a fabric that was named.
Selection select_fabric(const config::Registry& registry, const std::string& fabric_class, const Choice& choice,
                        const std::vector<NodeFacts>& nodes, const std::vector<std::string>& nics);

}  // namespace fabricgate::plan
