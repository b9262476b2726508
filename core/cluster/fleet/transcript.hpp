#pragma once

#include "cluster/fleet/record.hpp"

namespace fabricgate::cluster {

// Formats the job like the output of nccl-tests. The judge reads this text, so live and saved runs are judged in the
// same way.
std::string transcript(const Job& job, const JobRecord& record);

}  // namespace fabricgate::cluster
