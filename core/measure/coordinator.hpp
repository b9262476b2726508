#pragma once

#include "fleet/fleet.hpp"
#include "measure/record.hpp"

namespace fabricgate {

struct JobListener {
  std::function<void(int rank, std::string_view lines)> on_log;
  std::function<void(std::uint64_t bytes)> on_size_measured;
};

// Starts a job's ranks, relays what they must tell each other, and ends them all as soon as one fails.
JobRecord run_job(Fleet& fleet, const Job& job, const JobListener& listener, Clock::time_point deadline);

}  // namespace fabricgate
