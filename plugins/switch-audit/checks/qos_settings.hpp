// Describes each part of a port's lossless set-up as text, so that PeerComparison can compare ports.
#pragma once

#include "lossless.hpp"
#include "peers.hpp"

namespace switch_audit {

struct ExpectedQos {
  const Profile& profile;
  // The switch's intended lossless priorities. Using each port's actual priorities instead would turn one PFC fault
  // into several findings.
  Priorities lossless;
};

PortSetting pfc_setting(const Port& port, const Profile& profile);

// These return null if the port refers to an undefined map or profile, which `qos.dangling` reports.
std::optional<PortSetting> dscp_setting(const FabricPort& place, const ExpectedQos& expected);
std::optional<PortSetting> queue_setting(const FabricPort& place, const ExpectedQos& expected);
std::optional<PortSetting> ecn_setting(const FabricPort& place, const ExpectedQos& expected);
std::optional<PortSetting> buffer_setting(const FabricPort& place, const ExpectedQos& expected);
std::optional<PortSetting> watchdog_setting(const FabricPort& place, const ExpectedQos& expected);

// Validates each WRED profile, then compares the thresholds of the switch's ports that have the same speed.
void check_thresholds(const SwitchConfig& config, const std::vector<FabricPort>& ports, Report& report);

}  // namespace switch_audit
