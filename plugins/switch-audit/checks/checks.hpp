// The checks. Each compares one aspect of the fabric with the profile or, where that is silent, with the majority.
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
struct Context {
  const Fabric& fabric;
  const Wiring& wiring;
  const Profile& profile;
};

// DSCP and queue maps, PFC, ECN, buffers and the PFC watchdog.
void check_qos(const Context& context, Report& report);
void check_adaptive_routing(const Context& context, Report& report);
// Follows NCCL's traffic from each NIC up through the switches, to find where it stops being lossless.
void check_paths(const Context& context, Report& report);
// MTU and speed.
void check_links(const Context& context, Report& report);
// Addresses, gateways and BGP.
void check_routing(const Context& context, Report& report);
// The plan against LLDP, the rails, the mesh between tiers, oversubscription, and the reach of optics.
void check_cabling(const Context& context, Report& report);

}  // namespace switch_audit
