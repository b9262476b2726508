// The steps of check_cabling(), and the state that they share.
#pragma once

#include "../model/rails.hpp"
#include "checks.hpp"

namespace switch_audit {

// What the cabling checks share. They run from causes to consequences.
struct CablingAudit {
  const Context& context;
  Report& report;
  std::set<std::string> all_cables_known;      // devices whose cables are all known, from the plan or their own LLDP
  std::set<std::string> affected;              // devices whose shape a reported fault has changed
  std::set<End> explained;                     // the ends of the cables in those faults
  std::set<std::string> may_have_extra_cable;  // spines that may have taken a cable which belongs in another

  int tier(const std::string& device) const { return tier_in(context.wiring, device); }

  void explain(const End& end) {
    affected.insert(end.device);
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

}  // namespace switch_audit
