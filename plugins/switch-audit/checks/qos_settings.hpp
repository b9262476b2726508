// Each step of a port's lossless set-up, put into words that can be compared with its peers'.
#pragma once

#include "lossless.hpp"
#include "peers.hpp"

namespace switch_audit {

struct Intent {
  const Profile& profile;
  Priorities lossless;  // what the port's switch is meant to have, so that one port's wrong PFC trips nothing else
};

Trait pfc_trait(const Port& port, const Profile& profile);

// These are null where the port names a map or profile that is not there, which is a finding of its own.
std::optional<Trait> dscp_trait(const FabricPort& place, const Intent& intent);
std::optional<Trait> queue_trait(const FabricPort& place, const Intent& intent);
std::optional<Trait> ecn_trait(const FabricPort& place, const Intent& intent);
std::optional<Trait> buffer_trait(const FabricPort& place, const Intent& intent);
std::optional<Trait> watchdog_trait(const FabricPort& place, const Intent& intent);

// Each of the switch's WRED profiles in itself, and each port's against those of its switch that are as fast.
void check_thresholds(const SwitchConfig& config, const std::vector<FabricPort>& ports, Ledger& ledger);

}  // namespace switch_audit
