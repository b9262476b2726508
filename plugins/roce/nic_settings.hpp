// The keys of NicSettings::settings. This plugin writes them into doctor's result, and switch-audit reads them there.
#pragma once

namespace roce::setting {

inline constexpr const char* trust = "trust";             // "dscp" or "pcp"
inline constexpr const char* pfc = "pfc";                 // the priorities with PFC, as in "3,4", or "none"
inline constexpr const char* dscp = "nccl_dscp";          // the DSCP of NCCL's traffic
inline constexpr const char* priority = "nccl_priority";  // the priority that the NIC gives NCCL's traffic
inline constexpr const char* mtu = "mtu";
inline constexpr const char* tx_window = "roce_tx_window_en";                  // "0" or "1"
inline constexpr const char* adaptive_routing = "adaptive_routing_forced_en";  // "0" or "1"
inline constexpr const char* congestion_control = "congestion_control";        // "dcqcn", "rtt-cc", "both" or "none"

}  // namespace roce::setting
