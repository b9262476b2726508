// The steps of check_cabling(), and the state that they share.
#pragma once

#include "../model/rails.hpp"
#include "checks.hpp"

namespace switch_audit {

// The cabling checks look for causes first and consequences later. Each check records here what it found, so that a
// later check does not report the same fault again.
struct CablingAudit {
  const Context& context;
  Report& report;
  std::set<std::string> all_cables_known;      // devices whose full cabling is in the plan or their own LLDP output
  std::set<std::string> affected;              // devices whose cabling is changed by a fault already reported
  std::set<End> explained;                     // the ends of the cables in those faults
  std::set<std::string> may_have_extra_cable;  // spines that may have a cable that belongs in another spine

  int tier(const std::string& device) const { return tier_in(context.wiring, device); }

  void explain(const End& end) {
    affected.insert(end.device);
    explained.insert(end);
  }

  // A cable's fault is reported at its switch ports, not at the server.
  std::vector<End> switch_ends(const End& one, const End& other) const {
    if (tier(one.device) == 0) return {other};
    if (tier(other.device) == 0) return {one};
    return {one, other};
  }
};

constexpr const char* plan_check = "cables against the plan";

// Reports cables that the plan or the configurations need, but that LLDP or the plan does not have.
void check_missing(CablingAudit& audit);
void check_rails(CablingAudit& audit);
void check_mesh(CablingAudit& audit);
void check_oversubscription(CablingAudit& audit);

}  // namespace switch_audit
