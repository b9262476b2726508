// The steps of check_routing(), and the types that they share.
#pragma once

#include "link_ends.hpp"

namespace switch_audit::routing {

// A port or a port channel, with one of its addresses if it has any.
struct Interface {
  End end;
  const SwitchConfig* config = nullptr;
  std::optional<Address> address;
};

// Whether unknown commands may give the interface this setting.
inline bool is_unread(const Interface& interface, Subject subject) {
  const auto has_unread = [&](const std::map<std::string, Port>& ports) {
    const auto found = ports.find(interface.end.port);
    return found != ports.end() && found->second.unread.contains(subject);
  };
  return has_unread(interface.config->ports) || has_unread(interface.config->channels);
}

// The two ends of a link. Their addresses are in one subnet, or the link is unnumbered.
using Adjacency = std::pair<Interface, Interface>;

inline std::uint64_t size_of(const Address& subnet) {
  return std::uint64_t{1} << (32 - subnet.length);
}

inline std::uint64_t start_of(const Address& subnet) {
  return subnet.ip - subnet.ip % size_of(subnet);
}

inline bool in_subnet(const Address& subnet, std::uint32_t ip) {
  return start_of(subnet) == start_of({ip, subnet.length});
}

inline std::string text_of(const Address& address) {
  return format_ip(address.ip) + "/" + std::to_string(address.length);
}

// Each switch's BGP neighbours, by address and by interface.
class Sessions {
 public:
  explicit Sessions(const Fabric& fabric);
  const BgpNeighbor* to(const SwitchConfig* config, std::uint32_t ip) const;
  const BgpNeighbor* on(const End& end) const;
  // The switches that have this address as a neighbour.
  std::vector<const SwitchConfig*> switches_with_neighbor(std::uint32_t ip) const;

 private:
  std::map<std::uint32_t, std::map<std::string, std::pair<const SwitchConfig*, const BgpNeighbor*>>> by_ip_;
  std::map<End, const BgpNeighbor*> by_interface_;
  std::map<const SwitchConfig*, std::vector<const BgpNeighbor*>> ranges_;
};

// Returns the links whose addresses are correct. BGP is checked only on those, so that a wrong address is not also
// reported as a wrong neighbour.
std::vector<Adjacency> check_addresses(const Context& context, const std::vector<const Link*>& links,
                                       const Sessions& sessions, Report& report);
void check_bgp(const Context& context, const std::vector<Adjacency>& adjacencies, const Sessions& sessions,
               Report& report);
void check_gateways(const Context& context, const std::vector<const Link*>& links, Report& report);

}  // namespace switch_audit::routing
