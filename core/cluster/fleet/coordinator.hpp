#pragma once

#include "cluster/fleet/fleet.hpp"
#include "cluster/fleet/record.hpp"

namespace fabricgate::cluster {

struct JobListener {
  std::function<void(int rank, std::string_view lines)> on_log;
  std::function<void(std::uint64_t bytes)> on_size_measured;
};

// Starts a job's ranks, relays what they must tell each other, and ends them all as soon as one fails.
JobRecord run_job(Fleet& fleet, const Job& job, const JobListener& listener, Clock::time_point deadline);

struct ListenedJob {
  const Job& job;
  JobListener listener;
};

// The same for jobs that run side by side. One that fails does not end the others.
std::vector<JobRecord> run_jobs(Fleet& fleet, const std::vector<ListenedJob>& jobs, Clock::time_point deadline);

}  // namespace fabricgate::cluster
