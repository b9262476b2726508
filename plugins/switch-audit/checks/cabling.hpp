// The parts of link_up() and check_cabling().
#pragma once

#include "checks.hpp"

namespace roce {

// Gives each device and port one name in all the cables, and drops the cables of the management network.
void unify_names(Fabric& fabric);
std::map<std::string, int> find_tiers(const Fabric& fabric, const std::vector<Link>& links);

inline std::string name_of(const End& end) {
  return end.device + " " + end.port;
}

// -1 if it cannot be told.
inline int tier_in(const Wiring& wiring, const std::string& device) {
  const auto found = wiring.tiers.find(device);
  return found == wiring.tiers.end() ? -1 : found->second;
}

// The first of the keys with the highest count. There must be one.
template <class Counts>
const typename Counts::value_type& commonest_of(const Counts& counts) {
  auto best = counts.begin();
  for (auto each = counts.begin(); each != counts.end(); ++each) {
    if (each->second > best->second) best = each;
  }
  return *best;
}

// A server's leaves by NIC number. One that is not known is empty.
using Leaves = std::vector<std::string>;

struct ServerRails {
  std::string name;
  std::vector<std::string> ports;  // by NIC number, with those that only its peers show
  std::vector<const Link*> links;  // null for those
  Leaves leaves;
  Leaves expected;       // those of the servers that it belongs with
  bool numbered = true;  // its ports' names tell the NICs' order
  std::string rival;     // a server whose order is as common as its own, where neither has a majority
};

std::vector<ServerRails> find_rails(const Wiring& wiring);

// What the cabling checks share. They run from causes to consequences.
struct CablingAudit {
  const Subject& subject;
  Ledger& ledger;
  std::set<std::string> surveyed;   // devices whose cables are all known, from the plan or their own LLDP
  std::set<std::string> disturbed;  // devices whose shape a reported fault has changed
  std::set<End> explained;          // the ends of the cables in those faults
  std::set<std::string> overfed;    // spines that may have taken a cable which belongs in another

  int tier(const std::string& device) const { return tier_in(subject.wiring, device); }

  void explain(const End& end) {
    disturbed.insert(end.device);
    explained.insert(end);
  }

  // A cable's fault is placed at its switches.
  std::vector<End> switch_ends(const End& one, const End& other) const {
    if (tier(one.device) == 0) return {other};
    if (tier(other.device) == 0) return {one};
    return {one, other};
  }
};

constexpr const char* plan_check = "cables against the plan";

// Cables that the plan or the configurations call for, and that a whole LLDP table or the plan lacks.
void check_missing(CablingAudit& audit);
void check_rails(CablingAudit& audit);
void check_mesh(CablingAudit& audit);
void check_oversubscription(CablingAudit& audit);

}  // namespace roce
