// What the searches plan, and what they learn. A node is its index, and neighbours in name have neighbouring indices.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/localization.hpp"

namespace fabricgate::workflow::search {

using Node = std::size_t;

// One all-reduce.
struct Trial {
  TrialPurpose purpose = TrialPurpose::node;
  std::vector<Node> nodes;
  std::optional<std::size_t> rail;  // null: every NIC
};

// Trials that run at the same time. No node is in two.
using Round = std::vector<Trial>;

struct Reading {
  Trial trial;
  int round = 0;  // rises through the whole search, whatever the purpose
  TrialOutcome ending = TrialOutcome::unsure;
  double busbw_gbs = 0;  // if measured
};
using Readings = std::vector<Reading>;

struct Member {
  std::string name;
  std::size_t leaf = 0;    // nodes with the same one reach each other through no uplink; all 0 with no topology
  std::size_t domain = 0;  // only nodes with the same one can be in a trial together
  bool present = true;     // false once it is lost, or if it cannot take part
};

// The nodes under test.
struct Field {
  std::vector<Member> members;
  std::optional<double> floor_gbs;  // for a pair on every NIC
  std::size_t rails = 1;            // that can be measured one by one
};

}  // namespace fabricgate::workflow::search
