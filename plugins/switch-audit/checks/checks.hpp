// Each check holds one side of the fabric against the profile, or against its own majority.
#pragma once

#include "../../roce/nic_settings.hpp"
#include "../../roce/profile.hpp"
#include "../model/majority.hpp"
#include "../model/wiring.hpp"
#include "report.hpp"

namespace switch_audit {

using roce::Profile;
namespace setting = roce::setting;

// Everything that a check may look at.
struct Subject {
  const Fabric& fabric;
  const Wiring& wiring;
  const Profile& profile;
};

// DSCP to class to queue, PFC, ECN, buffers and the watchdog.
void check_qos(const Subject& subject, Ledger& ledger);
void check_adaptive_routing(const Subject& subject, Ledger& ledger);
// NCCL's traffic class, from each NIC through the switches.
void check_paths(const Subject& subject, Ledger& ledger);
// MTU and speed.
void check_links(const Subject& subject, Ledger& ledger);
// Addresses, gateways and BGP.
void check_routing(const Subject& subject, Ledger& ledger);
// Plan against LLDP, rails, the mesh between tiers, oversubscription and optics.
void check_cabling(const Subject& subject, Ledger& ledger);

}  // namespace switch_audit
