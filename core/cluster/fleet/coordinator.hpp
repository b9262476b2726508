#pragma once

#include "cluster/fleet/fleet.hpp"
#include "cluster/fleet/record.hpp"

namespace fabricgate::cluster {

struct JobListener {
  std::function<void(int rank, std::string_view lines)> on_log;
  std::function<void(std::uint64_t bytes)> on_size_measured;
};

// Starts a job's ranks, relays the values that they exchange, and stops them all as soon as one fails.
JobRecord run_job(Fleet& fleet, const Job& job, const JobListener& listener, Clock::time_point deadline);

struct JobWithListener {
  const Job& job;
  JobListener listener;
};

// Like `run_job`, for several jobs at once. A job that fails does not stop the others.
std::vector<JobRecord> run_jobs(Fleet& fleet, const std::vector<JobWithListener>& jobs, Clock::time_point deadline);

}  // namespace fabricgate::cluster
