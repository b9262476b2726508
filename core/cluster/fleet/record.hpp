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
  bool done = false;
  std::optional<Finding> failure;
  std::string loss;  // why its node was lost while it ran
  std::optional<int> exit_status;
  std::string exit_words;
  bool ended_by_itself = false;  // before the core stopped the job

  bool running() const { return !exit_status && loss.empty(); }
};

struct JobRecord {
  enum class Ending { by_itself, timeout, interruption };

  std::vector<RankRecord> ranks;
  std::vector<std::size_t> failure_order;  // the ranks that reported one, as they came
  std::optional<std::uint64_t> reduced_bytes;
  Ending ending = Ending::by_itself;
};

}  // namespace fabricgate::cluster
