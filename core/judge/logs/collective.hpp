#pragma once

#include "judge/logs/run.hpp"

namespace fabricgate::judge {

// Older nccl-tests do not name the collective. Empty unless the figures, or the names of the columns, leave only one.
std::string infer_collective(const Table& table, const std::vector<std::string>& columns);

// The ranks in one communicator, which is fewer than the table lists if the run was split into groups.
int group_size(const Table& table);

}  // namespace fabricgate::judge
