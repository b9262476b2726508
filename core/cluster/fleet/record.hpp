// What happened in one job, as the core saw it.
#pragma once

#include "model/protocol/job.hpp"

namespace fabricgate::cluster {

struct RankRecord {
  std::string host;
  std::uint64_t process = 0;
  std::optional<Identity> identity;
  std::vector<HostLink> links;
  std::vector<Measurement> measurements;
  std::vector<HostReport> reports;
  bool done = false;
  std::optional<Finding> failure;
  std::string loss;  // why the rank's node was lost during the job; empty if it was not
  std::optional<int> exit_status;
  std::string exit_description;
  bool ended_by_itself = false;  // the rank exited before the core stopped the job

  bool running() const { return !exit_status && loss.empty(); }
};

struct JobRecord {
  enum class Ending { by_itself, timeout, interruption };

  Collective collective = Collective::all_reduce;  // what the ranks were asked to run
  std::vector<RankRecord> ranks;
  std::vector<std::size_t> failure_order;      // the ranks that reported a failure, in order of arrival
  std::optional<std::uint64_t> reduced_bytes;  // the new largest size, if the sweep ended below the one requested
  bool out_of_time = false;                    // it ended there for lack of time, and not of memory
  Ending ending = Ending::by_itself;
};

}  // namespace fabricgate::cluster
