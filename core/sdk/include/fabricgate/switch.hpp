#pragma once

#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate {

// One switch of a topology. A leaf lists its nodes, and a higher switch lists the switches below it. A switch may be
// listed under several others.
struct Switch {
  std::string name;
  std::vector<std::string> nodes;
  std::vector<std::string> switches;
  // In a rail-optimised fabric, one entry stands for a group of leaves. These are their names, by NIC number.
  std::vector<std::string> rails;
  FABRICGATE_FIELDS(name, nodes, switches, rails)
};

}  // namespace fabricgate
