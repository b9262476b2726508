// The audit's checks. Each compares one aspect of the fabric with the profile or, where the profile gives no value,
// with the majority.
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

// Reports the files that were not read, and those that contradict each other.
void check_inputs(const Context& context, Report& report);
// Checks the DSCP and queue maps, PFC, ECN, buffers and the PFC watchdog.
void check_qos(const Context& context, Report& report);
void check_adaptive_routing(const Context& context, Report& report);
// Follows NCCL's traffic from each NIC up through the switches, to find where it stops being lossless.
void check_paths(const Context& context, Report& report);
// Checks the MTU and speed of each link.
void check_links(const Context& context, Report& report);
// Checks addresses, gateways and BGP.
void check_routing(const Context& context, Report& report);
// Compares the cable plan with LLDP, and checks the rails, the mesh between tiers, oversubscription and the reach of
// optics.
void check_cabling(const Context& context, Report& report);
// Reports the profile's keys that the other checks could not apply. It must run last.
void check_profile_coverage(const Context& context, Report& report);

}  // namespace switch_audit
