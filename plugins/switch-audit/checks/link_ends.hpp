// Looks up the configuration at the ends of a link, for the link and routing checks.
#pragma once

#include "checks.hpp"

namespace switch_audit {

// The configuration of the switch, or of the port, at this end of a link. Null if the input files do not have it.
const SwitchConfig* switch_at(const Context& context, const End& end);
const Port* port_at(const Context& context, const End& end);

// The port's port channel if it is in one, because the channel has the addresses and VLANs. Otherwise the port.
std::pair<End, const Port*> interface_at(const Context& context, const End& end);

// Whether the lower end is a server. False for a link known only from a switch's neighbour table, where a server looks
// the same as a switch whose files are missing.
bool reaches_server(const Context& context, const Link& link);

// All links except those that LLDP shows to be miscabled, where a settings mismatch would only be a symptom of the
// wrong cable.
std::vector<const Link*> links_as_planned(const Context& context);

// Finds the NIC at a link's server end in doctor's result: by device or interface name, or else by planned address.
class NicIndex {
 public:
  explicit NicIndex(const Fabric& fabric);
  const fabricgate::NicSettings* find(const Link& link) const;

 private:
  std::map<End, const fabricgate::NicSettings*> nics_;
};

}  // namespace switch_audit
