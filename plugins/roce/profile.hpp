// A RoCE fabric's intended design, as `--profile` gives it. The switch-audit plugin includes this header too. Where a
// field is null, the checks compare with the majority instead.
#pragma once

#include <optional>

#include "fabricgate/description.hpp"
#include "fabricgate/text.hpp"

namespace roce {

struct Profile {
  std::optional<int> priority;  // the lossless priority, which is also its traffic class and queue
  std::optional<int> dscp;
  std::optional<int> mtu;  // the smallest MTU that a switch port may have
  std::optional<int> host_mtu;
  std::optional<std::string> congestion_control;  // "dcqcn" or "rtt-cc"
  std::optional<bool> adaptive_routing;
  std::optional<int> rails;                // compute NICs in each server
  std::optional<bool> rail_optimised;      // whether NIC n of every server must be on the same leaves
  std::optional<double> oversubscription;  // the highest allowed ratio of downlinks to uplinks; 1 means 1:1
};

inline std::vector<fabricgate::Parameter> profile_parameters() {
  using enum fabricgate::ParameterKind;
  return {{"lossless-priority", integer, "the priority and queue that PFC protects", {}, 0, 7},
          {"dscp", integer, "the DSCP of RoCE traffic, which is NCCL_IB_TC divided by 4", {}, 0, 63},
          {"mtu", integer, "the smallest MTU that a switch port may have", {}, 1280, 65535},
          {"host-mtu", integer, "the MTU of a compute NIC's interface", {}, 1280, 65535},
          {"congestion-control", word, "the NICs' congestion control algorithm", {"dcqcn", "rtt-cc"}},
          {"adaptive-routing", flag, "whether the switches and NICs route each packet by load"},
          {"rails", integer, "the number of compute NICs in each server", {}, 1, 64},
          {"rail-optimised", flag, "whether NIC n of every server is cabled to the same leaf or group of leaves"},
          {"oversubscription", number, "the highest allowed ratio of downlink to uplink bandwidth", {}, 1, 64}};
}

inline Profile read_profile(const fabricgate::Parameters& parameters) {
  using fabricgate::to_number;
  const auto text = [&](const char* name) {
    return parameters.contains(name) ? std::optional(parameters.at(name)) : std::nullopt;
  };
  const auto integer = [&](const char* name) { return to_number<int>(text(name).value_or("")); };
  const auto flag = [&](const char* name) { return text(name) ? std::optional(text(name) == "true") : std::nullopt; };
  return {.priority = integer("lossless-priority"),
          .dscp = integer("dscp"),
          .mtu = integer("mtu"),
          .host_mtu = integer("host-mtu"),
          .congestion_control = text("congestion-control"),
          .adaptive_routing = flag("adaptive-routing"),
          .rails = integer("rails"),
          .rail_optimised = flag("rail-optimised"),
          .oversubscription = to_number<double>(text("oversubscription").value_or(""))};
}

}  // namespace roce
