#pragma once

#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate {

// A leaf has nodes, and a higher switch has switches. A switch may hang from several.
struct Switch {
  std::string name;
  std::vector<std::string> nodes;
  std::vector<std::string> switches;
  std::vector<std::string> rails;  // where a leaf stands for one switch for each NIC number: their names, in order
  FABRICGATE_FIELDS(name, nodes, switches, rails)
};

}  // namespace fabricgate
