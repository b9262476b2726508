// A RoCE NIC's own part in keeping traffic lossless. It is only ever read.
#pragma once

#include "fabricgate/detection.hpp"

namespace roce {

// The keys of NicSettings::settings.
namespace setting {
inline constexpr const char* trust = "trust";                                  // "dscp" or "pcp"
inline constexpr const char* pfc = "pfc";                                      // priorities, as in "3,4", or "none"
inline constexpr const char* dscp = "nccl_dscp";                               // of NCCL's traffic
inline constexpr const char* priority = "nccl_priority";                       // that the NIC gives it
inline constexpr const char* mtu = "mtu";                                      //
inline constexpr const char* tx_window = "roce_tx_window_en";                  // "0" or "1"
inline constexpr const char* adaptive_routing = "adaptive_routing_forced_en";  // "0" or "1"
inline constexpr const char* congestion_control = "congestion_control";        // "dcqcn", "rtt-cc", "both" or "none"
}  // namespace setting

fabricgate::Probes host_probes();

// Does nothing unless the request is thorough.
void examine_host(const fabricgate::ExamineRequest& request, fabricgate::Examination& examination);

}  // namespace roce
