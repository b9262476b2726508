// Where a NIC in doctor's result meets the switches.
#pragma once

#include "checks.hpp"

namespace switch_audit {

class NicAttachments {
 public:
  explicit NicAttachments(const Context& context);

  // The ports of which the NIC's is one: by its cable, else by the subnet that holds its address, else all its
  // server's. Null if nothing says.
  const std::vector<End>* find(const fabricgate::NicSettings& nic) const;
  bool knows_servers() const { return !by_server_.empty(); }

 private:
  void add_cable(const Link& link);
  void add_subnets(const SwitchConfig& config);

  std::map<End, std::vector<End>> by_name_;
  std::map<Address, std::vector<End>> by_subnet_;
  std::map<std::string, std::vector<End>> by_server_;
};

}  // namespace switch_audit
