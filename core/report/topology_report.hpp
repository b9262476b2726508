#pragma once

#include "model/result.hpp"
#include "model/topology.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::report {

// The tree, the matrix and the levels.
std::string text_topology(const topo::Topology& topology, const Palette& palette);
std::string json_topology(const Result& result, const topo::Topology& topology);

}  // namespace fabricgate::report
