#include "attachments.hpp"

#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

std::string short_name(const std::string& host) {
  return parse_address(host) ? host : lower(std::string_view(host).substr(0, host.find('.')));
}

Address subnet_of(std::uint32_t ip, int length) {
  return {length <= 0 ? 0 : ip & (~std::uint32_t{0} << (32 - length)), length};
}

template <class Key>
const std::vector<End>* look_up(const std::map<Key, std::vector<End>>& index, const Key& key) {
  const auto found = index.find(key);
  return found == index.end() ? nullptr : &found->second;
}

}  // namespace

NicAttachments::NicAttachments(const Context& context) {
  for (const Link& link : context.wiring.links) {
    const auto tier = context.wiring.tiers.find(link.lower.device);
    if (tier != context.wiring.tiers.end() && tier->second == 0) add_cable(link);
  }
  std::set<std::uint32_t> nic_ips;
  for (const NicSettings& nic : context.fabric.nics) {
    if (const auto address = parse_address(nic.address)) nic_ips.insert(address->ip);
  }
  for (const auto& [name, config] : context.fabric.switches) add_subnets(config, nic_ips);
}

void NicAttachments::add_cable(const Link& link) {
  const std::string server = short_name(link.lower.device);
  by_name_[{server, lower(link.lower.port)}].push_back(link.upper);
  by_server_[server].push_back(link.upper);
  if (link.planned != nullptr && link.planned->host_address)
    by_subnet_[{link.planned->host_address->ip, 32}].push_back(link.upper);
}

void NicAttachments::add_subnets(const SwitchConfig& config, const std::set<std::uint32_t>& nic_ips) {
  for (const auto& [name, port] : config.ports) {
    if (port.admin_up == false) continue;
    const auto add = [&, end = End{config.name, name}](const std::vector<Address>& addresses) {
      for (const Address& address : addresses) {
        const Address subnet = subnet_of(address.ip, address.length);
        const auto nic = nic_ips.lower_bound(subnet.ip);
        if (nic == nic_ips.end() || subnet_of(*nic, subnet.length) != subnet) continue;
        std::vector<End>& ends = by_subnet_[subnet];
        if (ends.empty() || ends.back() != end) ends.push_back(end);
      }
    };
    add(port.addresses);
    for (const int vlan : port.vlans) {
      if (const auto gateways = config.gateways.find(vlan); gateways != config.gateways.end()) add(gateways->second);
    }
  }
}

const std::vector<End>* NicAttachments::find(const NicSettings& nic) const {
  const std::string server = short_name(nic.node);
  for (const std::string& name : {nic.device, nic.interface}) {
    if (const auto* ends = look_up(by_name_, End{server, lower(name)})) return ends;
  }
  if (const auto address = parse_address(nic.address)) {
    for (int length = 32; length > 0; --length) {
      if (const auto* ends = look_up(by_subnet_, subnet_of(address->ip, length))) return ends;
    }
  }
  return look_up(by_server_, server);
}

}  // namespace switch_audit
