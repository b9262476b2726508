// The design that a fabric is meant to have. What is null is taken from the majority.
#pragma once

#include <optional>

#include "fabricgate/description.hpp"

namespace roce {

struct Profile {
  std::optional<int> priority;  // the lossless one, which is also its traffic class and queue
  std::optional<int> dscp;
  std::optional<int> mtu;  // the least that a switch port may have
  std::optional<int> host_mtu;
  std::optional<std::string> congestion_control;  // "dcqcn" or "rtt-cc"
  std::optional<bool> adaptive_routing;
  std::optional<int> rails;                // compute NICs in each server
  std::optional<bool> rail_optimised;      // whether same-numbered NICs must share a leaf or its group
  std::optional<double> oversubscription;  // the most that a switch's downlinks may exceed its uplinks by; 1 is 1:1
};

std::vector<fabricgate::Parameter> profile_parameters();
Profile read_profile(const fabricgate::Parameters& parameters);

}  // namespace roce
