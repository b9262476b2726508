#include "profile.hpp"

#include "fabricgate/text.hpp"

namespace roce {

using namespace fabricgate;

std::vector<Parameter> profile_parameters() {
  using enum ParameterKind;
  return {{"lossless-priority", integer, "the priority and queue that PFC protects", {}, 0, 7},
          {"dscp", integer, "the DSCP of RoCE traffic, which is NCCL_IB_TC divided by 4", {}, 0, 63},
          {"mtu", integer, "the least MTU of a switch port", {}, 1280, 65535},
          {"host-mtu", integer, "the MTU of a compute NIC's interface", {}, 1280, 65535},
          {"congestion-control", word, "the NICs' algorithm", {"dcqcn", "rtt-cc"}},
          {"adaptive-routing", flag, "whether the switches and NICs route each packet by load"},
          {"rails", integer, "the compute NICs in each server", {}, 1, 64},
          {"rail-optimised", flag, "whether the same-numbered NICs of all servers share a leaf or its group"},
          {"oversubscription", number, "the highest ratio of a switch's downlinks to its uplinks", {}, 1, 64}};
}

Profile read_profile(const Parameters& parameters) {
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
