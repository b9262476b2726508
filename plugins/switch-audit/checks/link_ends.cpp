#include "link_ends.hpp"

#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

End nic_key(const std::string& node, const std::string& name) {
  return {lower(node.substr(0, node.find('.'))), lower(name)};
}

}  // namespace

const SwitchConfig* switch_at(const Context& context, const End& end) {
  const auto found = context.fabric.switches.find(end.device);
  return found == context.fabric.switches.end() ? nullptr : &found->second;
}

const Port* port_at(const Context& context, const End& end) {
  const SwitchConfig* config = switch_at(context, end);
  if (config == nullptr) return nullptr;
  const auto found = config->ports.find(end.port);
  return found == config->ports.end() ? nullptr : &found->second;
}

std::pair<End, const Port*> interface_at(const Context& context, const End& end) {
  const Port* port = port_at(context, end);
  if (port == nullptr || port->channel.empty()) return {end, port};
  const auto& channels = switch_at(context, end)->channels;
  const auto channel = channels.find(port->channel);
  return {{end.device, port->channel}, channel == channels.end() ? nullptr : &channel->second};
}

bool reaches_server(const Context& context, const Link& link) {
  const auto tier = context.wiring.tiers.find(link.lower.device);
  return tier != context.wiring.tiers.end() && tier->second == 0 && link.cable->source != Source::configuration;
}

std::vector<const Link*> links_as_planned(const Context& context) {
  std::set<End> in_plan;
  for (const Cable& cable : context.fabric.cables) {
    if (cable.source == Source::plan) in_plan.insert({cable.one, cable.other});
  }
  std::vector<const Link*> links;
  for (const Link& link : context.wiring.links) {
    const bool moved = link.cable->source == Source::lldp && link.planned == nullptr &&
                       (in_plan.contains(link.lower) || in_plan.contains(link.upper));
    if (!moved) links.push_back(&link);
  }
  return links;
}

NicIndex::NicIndex(const Fabric& fabric) {
  for (const NicSettings& nic : fabric.nics) {
    for (const std::string& name : {nic.device, nic.interface, nic.address}) {
      if (!name.empty()) nics_.emplace(nic_key(nic.node, name), &nic);
    }
  }
}

const NicSettings* NicIndex::find(const Link& link) const {
  auto found = nics_.find(nic_key(link.lower.device, link.lower.port));
  if (found == nics_.end() && link.planned != nullptr && link.planned->host_address)
    found = nics_.find(nic_key(link.lower.device, format_ip(link.planned->host_address->ip)));
  return found == nics_.end() ? nullptr : found->second;
}

}  // namespace switch_audit
