// All that was read of one NIC. What could not be read is null.
#pragma once

#include "fabricgate/detection.hpp"
#include "outputs.hpp"

namespace roce::host {

// A traffic class or a service level that NCCL's packets get.
struct Marking {
  int value = 0;
  std::string origin;  // as in "NCCL_IB_TC=106"
  std::string file;    // the driver's, if that forces it
};

struct NicState {
  std::optional<int> mtu;
  Qos qos;
  std::optional<bool> tx_window;
  std::optional<bool> adaptive_routing;
  std::optional<std::string> congestion_control;
  std::optional<Marking> traffic_class;
  std::optional<Marking> service_level;
  std::optional<int> dscp;      // of NCCL's traffic
  std::optional<int> priority;  // that the NIC gives it
};

inline constexpr std::uint32_t rtt_cc_slot = 0;
inline constexpr std::uint32_t dcqcn_slot = 15;

// Adds what it could not read to `not_checked`.
NicState read_nic(const fabricgate::ExamineRequest& request, const fabricgate::Nic& nic,
                  std::vector<fabricgate::LeftOut>& not_checked);

}  // namespace roce::host
