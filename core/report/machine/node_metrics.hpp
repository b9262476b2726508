#pragma once

#include "model/stored/document.hpp"
#include "report/machine/exposition.hpp"

namespace fabricgate::report {

// Adds the metrics that have a sample for each node, or for each NIC.
void add_node_metrics(Exposition& metrics, const Document& document);

}  // namespace fabricgate::report
