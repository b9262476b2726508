// What the searches plan, and what they learn. A node is its index, and neighbours in name have neighbouring indices.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate::search {

using Node = std::size_t;

enum class Purpose {
  node,      // a pair, to class its nodes
  rail,      // a pair on one NIC each, to find a faulty node's NIC
  alone,     // one node, with no network
  leaf,      // a pair under one leaf, on one rail
  uplink,    // a pair under two leaves
  together,  // all the healthy nodes
  soak,
};
constexpr std::array<std::string_view, 7> spellings(Purpose) {
  return {"node", "rail", "alone", "leaf", "uplink", "together", "soak"};
}

// One all-reduce.
struct Trial {
  Purpose purpose = Purpose::node;
  std::vector<Node> nodes;
  std::optional<std::size_t> rail;  // null: every NIC
};

// Trials that run at the same time. No node is in two.
using Round = std::vector<Trial>;

enum class Ending {
  measured,  // over the intended fabric, with the right sums
  failed,    // a crash, a hang, a wrong sum, another transport, or a node that is unfit to run
  unsure,    // it shows nothing either way, as when its transport was not proven or a node was lost
};
constexpr std::array<std::string_view, 3> spellings(Ending) {
  return {"measured", "failed", "unsure"};
}

struct Reading {
  Trial trial;
  int round = 0;  // rises through the whole search, whatever the purpose
  Ending ending = Ending::unsure;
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

}  // namespace fabricgate::search
