// What a rank can tell about each path of a mesh.
#pragma once

#include "node/engines/host/lanes.hpp"

namespace fabricgate::node::host {

// The paths on which no greeting has arrived. A NIC with none has a row with no speeds.
std::vector<PathSpeeds> dead_paths(const RankSpec& spec, const Lanes& lanes);

// Times every path between two hosts. The hosts pair off in rounds, so that each path has its NICs to itself, but
// shares the switches' links with other paths, as in an all-to-all. Every rank must call this. Only each host's first
// rank gets a result.
std::vector<PathSpeeds> time_paths(const RankSpec& spec, Control& control, Lanes& lanes);

// Where each lane stands with each peer. Empty unless some lane has stalled.
std::vector<Standstill> standstills(const RankSpec& spec, const Lanes& lanes);

// The partner of one of `count` players in a round-robin. With an odd count, one player rests in each round, and is its
// own partner.
std::size_t partner_in_round(std::size_t player, std::size_t count, std::size_t round);
constexpr std::size_t round_robin_rounds(std::size_t count) {
  return count - 1 + count % 2;
}

}  // namespace fabricgate::node::host
