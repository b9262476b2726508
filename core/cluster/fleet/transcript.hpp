#pragma once

#include "cluster/fleet/record.hpp"

namespace fabricgate::cluster {

// The job as text, in nccl-tests' layout. The judge reads this, so a live run and a saved one are judged alike.
std::string transcript(const Job& job, const JobRecord& record);

}  // namespace fabricgate::cluster
