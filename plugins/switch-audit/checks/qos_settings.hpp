// Each step of a port's lossless set-up, put into words that can be compared with its peers'.
#pragma once

#include "lossless.hpp"
#include "peers.hpp"

namespace switch_audit {

struct ExpectedQos {
  const Profile& profile;
  Priorities lossless;  // what the port's switch is meant to have, so that one port's wrong PFC trips nothing else
};

PortSetting pfc_setting(const Port& port, const Profile& profile);

// These are null where the port names a map or profile that is not there, which is a finding of its own.
std::optional<PortSetting> dscp_setting(const FabricPort& place, const ExpectedQos& expected);
std::optional<PortSetting> queue_setting(const FabricPort& place, const ExpectedQos& expected);
std::optional<PortSetting> ecn_setting(const FabricPort& place, const ExpectedQos& expected);
std::optional<PortSetting> buffer_setting(const FabricPort& place, const ExpectedQos& expected);
std::optional<PortSetting> watchdog_setting(const FabricPort& place, const ExpectedQos& expected);

// Each of the switch's WRED profiles in itself, and each port's against those of its switch that are as fast.
void check_thresholds(const SwitchConfig& config, const std::vector<FabricPort>& ports, Report& report);

}  // namespace switch_audit
