// What a rank of the host engine reports besides its measurements.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate::inline model {

// How the rank worked at the largest size, out of place.
struct Effort {
  int lanes = 1;    // threads for each NIC
  int cores = 1;    // the cores that the ranks of this node may use
  double busy = 0;  // the share of the time that the slowest lane worked or waited for a core, and not for the network
  std::optional<double> line_rate_gbs;  // the total rate of the rank's NICs
  std::uint64_t message_bytes = 0;
  std::uint64_t efficient_message_bytes = 0;  // the provider copies shorter messages on the CPU; 0 if it never does
  FABRICGATE_FIELDS(lanes, cores, busy, line_rate_gbs, message_bytes, efficient_message_bytes)
};

// The paths that lead to one NIC of the rank, from one rail. A rail is an index into RankSpec::nics.
struct PathSpeeds {
  std::string nic;
  int rail = 0;
  int from_rail = 0;
  std::vector<std::optional<double>> gbs;  // by sending rank; 0 for a dead path, and null for one that was not timed
  FABRICGATE_FIELDS(nic, rail, from_rail, gbs)
};

// Where one lane stood with the peers on one rail when it stopped making progress. Both lists are by rank.
struct Standstill {
  std::string nic;
  int rail = 0;
  int peer_rail = 0;
  int lane = 0;
  std::vector<std::uint64_t> offered;  // how many messages it had handed to the network
  std::vector<std::uint64_t> awaited;  // the number of the message that it waited for, from 1; 0 for none
  FABRICGATE_FIELDS(nic, rail, peer_rail, lane, offered, awaited)
};

struct HostReport {
  std::optional<Effort> effort;
  std::vector<PathSpeeds> paths;
  std::vector<Standstill> standstills;
  FABRICGATE_FIELDS(effort, paths, standstills)
};

}  // namespace fabricgate::inline model
