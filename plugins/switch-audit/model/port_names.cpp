#include "port_names.hpp"

#include <cstdint>

#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

bool is_named_like(std::string_view port, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) { return matches(pattern, port); });
}

std::uint64_t last_number(std::string_view port) {
  port = port.substr(0, port.find_last_of(digits) + 1);
  return to_number<std::uint64_t>(port.substr(port.find_last_not_of(digits) + 1)).value_or(0);
}

}  // namespace

std::string_view port_style(std::string_view port) {
  return trim(port.substr(0, port.find_first_of(digits)));
}

bool is_mac_address(std::string_view port) {
  return port.size() == 17 && std::ranges::count(port, ':') == 5;
}

bool is_switch_port(std::string_view port) {
  return is_named_like(port, {"ethernet*", "swp*", "etp*", "et-*", "xe-*", "eth*/*", "*gige*", "*gigabit*"});
}

bool is_nic_port(std::string_view port) {
  return is_mac_address(port) || is_named_like(port, {"ens*", "enp*", "eno*", "enx*", "mlx*", "*nic*", "ib*", "rdma*",
                                                      "roce*", "gpu*", "hca*", "rail*", "bnxt*", "cx*"});
}

bool is_management_port(std::string_view port) {
  return is_named_like(port, {"*mgmt*", "management*", "bmc*", "ipmi*", "idrac*", "ilo*", "oob*", "console*"});
}

bool in_natural_order(std::string_view one, std::string_view other) {
  while (!one.empty() && !other.empty()) {
    std::size_t length = 1;
    if (is_decimal(one.front()) && is_decimal(other.front())) {
      length = std::min(one.find_first_not_of(digits), one.size());
      const std::size_t other_length = std::min(other.find_first_not_of(digits), other.size());
      if (length != other_length) return length < other_length;
    }
    if (const int order = one.compare(0, length, other, 0, length); order != 0) return order < 0;
    one.remove_prefix(length);
    other.remove_prefix(length);
  }
  return one.size() < other.size();
}

bool in_nic_order(std::string_view one, std::string_view other) {
  const auto number = last_number(one);
  const auto other_number = last_number(other);
  return number != other_number ? number < other_number : in_natural_order(one, other);
}

}  // namespace switch_audit
