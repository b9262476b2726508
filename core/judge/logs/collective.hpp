#pragma once

#include "judge/logs/run.hpp"

namespace fabricgate::judge {

// Older releases of nccl-tests do not name the collective, so this infers it from the figures and the column names.
// Returns "" unless exactly one collective fits.
std::string infer_collective(const Table& table, const std::vector<std::string>& columns);

// The number of ranks in one communicator. It is less than the table lists if the run was split into groups.
int group_size(const Table& table);

}  // namespace fabricgate::judge
