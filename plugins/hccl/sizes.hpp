// Checks that a table has every size that its run was meant to measure.
#pragma once

#include "table_lines.hpp"

namespace fabricgate::hccl {

// Both functions need at least one row. The step between sizes comes from the echoed command, or else from the rows.
bool reaches_end(const std::vector<BenchmarkRow>& rows, const Heading& heading, const EchoedCommand& command);
bool has_gap(const std::vector<BenchmarkRow>& rows, const EchoedCommand& command);

}  // namespace fabricgate::hccl
