// What the link and routing checks need to know of a link's two ends.
#pragma once

#include "checks.hpp"

namespace switch_audit {

// Null if that switch's configuration, or the port in it, was not given.
const SwitchConfig* switch_at(const Context& context, const End& end);
const Port* port_at(const Context& context, const End& end);

// The port's channel if it is in one, since that holds its addresses and VLANs. Otherwise the port.
std::pair<End, const Port*> interface_at(const Context& context, const End& end);

// Whether the lower end is a server. A switch's own list of neighbours cannot tell one from a switch that is not given.
bool reaches_server(const Context& context, const Link& link);

// The links less those that LLDP shows to be off the plan, whose every mismatch follows from the cabling.
std::vector<const Link*> links_as_planned(const Context& context);

// Finds doctor's record of a link's server end: by its device's or interface's name, else by its planned address.
class NicIndex {
 public:
  explicit NicIndex(const Fabric& fabric);
  const fabricgate::NicSettings* find(const Link& link) const;

 private:
  std::map<End, const fabricgate::NicSettings*> nics_;
};

}  // namespace switch_audit
