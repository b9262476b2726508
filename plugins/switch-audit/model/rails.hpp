// Finds which leaf each NIC of a server is cabled to, and which leaf it should be cabled to. A rail is NIC n of every
// server.
#pragma once

#include "wiring.hpp"

namespace switch_audit {

// A server's leaves, indexed by NIC number. An unknown leaf is an empty string.
using Leaves = std::vector<std::string>;

// Each vector is indexed by NIC number.
struct ServerRails {
  std::string name;
  std::vector<std::string> ports;  // includes NICs that are cabled on similar servers, but not on this one
  std::vector<const Link*> links;  // null where there is no cable
  Leaves leaves;
  Leaves expected;        // the leaves of the group of servers that this one belongs to
  bool numbered = true;   // the port names show the order of the NICs
  std::string tied_with;  // a server that is cabled differently, when neither way of cabling has a majority
};

std::vector<ServerRails> find_rails(const Wiring& wiring);

}  // namespace switch_audit
