#pragma once

#include "judge/logs/run.hpp"
#include "model/protocol/collective.hpp"

namespace fabricgate::judge {

// Older releases of nccl-tests do not name the collective, so this infers it from the figures and the column names.
// Null unless exactly one collective fits.
std::optional<Collective> infer_collective(const Table& table, const std::vector<std::string>& columns);

// Null if the run has no table, or its table does not show the collective.
std::optional<Collective> collective_of(const Run& run);

// The algorithm that NCCL chose at this size, or else what NCCL_ALGO allows. Empty if the log shows neither.
std::string algorithm_of(const Run& run, std::uint64_t bytes);

// How many ranks each host has, for the ranks whose host the log shows.
std::map<std::string, int> ranks_by_host(const Run& run);

// The number of ranks in one communicator. It is less than the table lists if the run was split into groups.
int group_size(const Table& table);

}  // namespace fabricgate::judge
