// Classifies and orders ports by their names.
#pragma once

#include <string>
#include <string_view>

namespace switch_audit {

inline constexpr std::string_view digits = "0123456789";

constexpr bool is_decimal(char letter) {
  return letter >= '0' && letter <= '9';
}

// The letters before the first digit: "Ethernet" of "Ethernet1/2".
std::string_view port_style(std::string_view port);
bool is_mac_address(std::string_view port);
bool is_switch_port(std::string_view port);
bool is_nic_port(std::string_view port);
// False for "eth0", which is the management port on a switch but may be a compute NIC on a server.
bool is_management_port(std::string_view port);
// Compares digits as numbers, so that "eth2" comes before "eth10".
bool in_natural_order(std::string_view one, std::string_view other);
// Orders NIC names by the last number in the name, and then by the whole name.
bool in_nic_order(std::string_view one, std::string_view other);

}  // namespace switch_audit
