// Finds the switch port that a NIC in doctor's result is connected to.
#pragma once

#include "checks.hpp"

namespace switch_audit {

class NicAttachments {
 public:
  explicit NicAttachments(const Context& context);

  // The switch ports that the NIC may be connected to. It tries the NIC's cable, then the subnet of its address, then
  // all the ports of its server. Null if none of these is known.
  const std::vector<End>* find(const fabricgate::NicSettings& nic) const;
  bool knows_servers() const { return !by_server_.empty(); }

 private:
  void add_cable(const Link& link);
  void add_subnets(const SwitchConfig& config, const std::set<std::uint32_t>& nic_ips);

  std::map<End, std::vector<End>> by_name_;
  std::map<Address, std::vector<End>> by_subnet_;
  std::map<std::string, std::vector<End>> by_server_;
};

}  // namespace switch_audit
