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
struct Context {
  const Fabric& fabric;
  const Wiring& wiring;
  const Profile& profile;
};

// DSCP to class to queue, PFC, ECN, buffers and the watchdog.
void check_qos(const Context& context, Report& report);
void check_adaptive_routing(const Context& context, Report& report);
// NCCL's traffic class, from each NIC through the switches.
void check_paths(const Context& context, Report& report);
// MTU and speed.
void check_links(const Context& context, Report& report);
// Addresses, gateways and BGP.
void check_routing(const Context& context, Report& report);
// Plan against LLDP, rails, the mesh between tiers, oversubscription and optics.
void check_cabling(const Context& context, Report& report);

}  // namespace switch_audit
