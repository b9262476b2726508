// Whether a table has every size that its run set out to measure.
#pragma once

#include "table_lines.hpp"

namespace fabricgate::hccl {

// Both take one row at least. The steps are the command's if it shows them, else the rows' own.
bool reaches_end(const std::vector<BenchmarkRow>& rows, const Heading& heading, const EchoedCommand& command);
bool has_gap(const std::vector<BenchmarkRow>& rows, const EchoedCommand& command);

}  // namespace fabricgate::hccl
