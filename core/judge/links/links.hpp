// A node's links in one reading, with their counters.
#pragma once

#include "fabricgate/detection.hpp"
#include "model/link_health.hpp"
#include "model/protocol/link_facts.hpp"

namespace fabricgate::judge {

struct Link {
  LinkStatus status;
  std::string model;  // links with the same model are peers
  std::map<std::string, std::uint64_t> counters;
};

// The links of these compute NICs: their ports, the members of a bond, and the planes behind a virtual function.
std::vector<Link> list_links(const NodeFacts& node, const std::vector<Nic>& nics, const LinkFacts& facts);
// One link, whether or not detection still chooses it. Null if the node no longer has it.
std::optional<Link> find_link(const NodeFacts& node, const std::string& name, int port, const std::string& nic,
                              const LinkFacts& facts);

// The finding names the link's compute NIC as its device.
Finding link_finding(const NodeFacts& node, const LinkStatus& link, std::string id, Severity severity,
                     std::string message);

}  // namespace fabricgate::judge
