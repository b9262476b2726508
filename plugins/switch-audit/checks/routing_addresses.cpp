// Finds duplicate addresses, and links whose ends are not in one subnet. BGP neighbour statements show which address
// was intended.
#include <algorithm>

#include "routing.hpp"

namespace switch_audit::routing {
namespace {

constexpr const char* address_check = "/31 links";
constexpr const char* use_free_subnet = "Give the two ends of the link the two addresses of an unused /31.";

bool are_link_pair(const Address& one, const Address& other) {
  return one.length == other.length && one.ip != other.ip && in_subnet(one, other.ip);
}

Address address_of(const Interface& interface) {
  return interface.address.value_or(Address{});
}

std::uint32_t partner_of(const Interface& interface) {
  return address_of(interface).ip ^ 1U;
}

std::string describe(const Interface& interface) {
  return interface.end.device + " " + interface.end.port + " (" + text_of(address_of(interface)) + ")";
}

bool has_unread_addresses(const SwitchConfig& config) {
  return std::ranges::any_of(config.ports,
                             [](const auto& each) { return each.second.unread.contains(Subject::addresses); });
}

class AddressCheck {
 public:
  AddressCheck(const Context& context, const Sessions& sessions, Report& report)
      : context_(context), sessions_(sessions), report_(report) {
    for (const auto& [name, config] : context.fabric.switches) {
      if (!config.tables.contains(Table::addresses)) report.not_checked(address_check, "no routed ports", name);
      for (const auto* ports : {&config.ports, &config.channels}) {
        for (const auto& [port_name, port] : *ports) {
          for (const Address& address : port.addresses)
            holders_[address.ip].push_back({{name, port_name}, &config, address});
        }
      }
      for (const auto& [vlan, gateways] : config.gateways) {
        for (const Address& gateway : gateways) used_elsewhere_.insert(gateway.ip);
      }
      if (config.router_id) used_elsewhere_.insert(*config.router_id);
    }
    for (const Cable& cable : context.fabric.cables) {
      if (cable.host_address) used_elsewhere_.insert(cable.host_address->ip);
    }
    for (const fabricgate::NicSettings& nic : context.fabric.nics) {
      if (const auto address = parse_address(nic.address)) used_elsewhere_.insert(address->ip);
    }
  }

  std::vector<Adjacency> run(const std::vector<const Link*>& links) {
    for (const auto& [ip, holders] : holders_) {
      report_.checked("duplicate addresses");
      if (holders.size() > 1) check_duplicate(ip, holders);
    }
    for (const Link* link : links) check_link(*link);
    pair_the_rest();
    check_unpaired();
    return std::move(adjacencies_);
  }

 private:
  // Advises `remedy`, which gives `port` the other address of `far`'s /31, only if nothing else has that address.
  std::string if_partner_is_free(const Interface& far, const End& port, const char* remedy) const {
    const auto holders = holders_.find(partner_of(far));
    const auto is_port = [&](const Interface& holder) { return holder.end == port; };
    const bool is_free = !used_elsewhere_.contains(partner_of(far)) &&
                         (holders == holders_.end() || std::ranges::all_of(holders->second, is_port));
    return is_free && address_of(far).length == 31 ? remedy : use_free_subnet;
  }

  // How strongly the fabric confirms that this interface owns the address: 2 if its cabled peer is in the same subnet,
  // 1 if its switch has a BGP session with the /31's other address, otherwise 0.
  int support(const Interface& holder) const {
    const auto link = context_.wiring.link_at.find(holder.end);
    if (link != context_.wiring.link_at.end() &&
        context_.wiring.links[link->second].cable->source != Source::configuration) {
      const Port* peer = port_at(context_, *context_.wiring.peer_of(holder.end));
      const auto fits = [&](const Address& address) { return are_link_pair(address, address_of(holder)); };
      if (peer != nullptr && std::ranges::any_of(peer->addresses, fits)) return 2;
    }
    return sessions_.to(holder.config, partner_of(holder)) == nullptr ? 0 : 1;
  }

  void check_duplicate(std::uint32_t ip, const std::vector<Interface>& holders) {
    std::map<int, std::set<End>> ranked;
    for (const Interface& holder : holders) ranked[support(holder)].insert(holder.end);
    std::string message = format_ip(ip) + " is on more than one interface";
    if (const auto best = std::prev(ranked.end()); best->second.size() == 1) {
      message = format_ip(ip) + " is already the address of " + best->second.begin()->device + " " +
                best->second.begin()->port;
      ranked.erase(best);
    }
    for (const auto& [rank, places] : ranked) {
      report_.add({"ip.duplicate", message}, {places.begin(), places.end()});
      for (const End& end : places) {
        blamed_.insert(end);
        has_duplicate_.insert(end.device);
      }
    }
  }

  void check_link(const Link& link) {
    const auto [lower, lower_port] = interface_at(context_, link.lower);
    const auto [upper, upper_port] = interface_at(context_, link.upper);
    if (reaches_server(context_, link)) done_.insert(upper);
    if (lower_port == nullptr || upper_port == nullptr) return;
    Interface one{lower, switch_at(context_, lower)};
    Interface other{upper, switch_at(context_, upper)};
    if (blamed_.contains(lower) || blamed_.contains(upper)) {
      // A link that was only inferred from the duplicate address may not exist, so leave its ends to be paired later.
      if (link.cable->source != Source::configuration) done_.insert({lower, upper});
      return;
    }
    if (done_.contains(lower) && done_.contains(upper)) return;  // another member of the same channel
    done_.insert({lower, upper});
    for (const Address& mine : lower_port->addresses) {
      for (const Address& theirs : upper_port->addresses) {
        if (one.address && other.address && !are_link_pair(mine, theirs)) continue;
        one.address = mine;
        other.address = theirs;
      }
    }
    if (!one.address && !lower_port->addresses.empty()) one.address = lower_port->addresses.front();
    if (!other.address && !upper_port->addresses.empty()) other.address = upper_port->addresses.front();
    check_pair(one, other);
  }

  void check_pair(const Interface& one, const Interface& other) {
    if (one.address && other.address) {
      report_.checked(address_check);
      if (!are_link_pair(*one.address, *other.address)) return report_mismatch(one, other);
    } else if (one.address || other.address) {
      const Interface& bare = one.address ? other : one;
      if (!bare.config->tables.contains(Table::addresses)) return;
      if (sessions_.on(bare.end) == nullptr) {
        if (is_unread(bare, Subject::addresses))
          return report_.not_understood(address_check, Subject::addresses, *bare.config, bare.end);
        return report_.add(
            {"ip.link", "the port has no address, but the other end of its link has one",
             if_partner_is_free(one.address ? one : other, bare.end, "Give it the other address of that /31.")},
            {bare.end}, describe(one.address ? one : other));
      }
    }
    adjacencies_.emplace_back(one, other);
  }

  // The one interface, on another switch, that has the other address of this /31.
  const Interface* partner_elsewhere(const Interface& interface) const {
    const auto holders = holders_.find(partner_of(interface));
    if (address_of(interface).length != 31 || holders == holders_.end() || holders->second.size() != 1) return nullptr;
    return holders->second.front().config == interface.config ? nullptr : &holders->second.front();
  }

  void report_mismatch(const Interface& one, const Interface& other) {
    const std::string detail = describe(one) + " is cabled to " + describe(other);
    const auto plausibility = [&](const Interface& mine, const Interface& theirs) {
      return std::pair(sessions_.to(theirs.config, address_of(mine).ip) != nullptr, address_of(mine).length == 31);
    };
    std::vector<End> places;
    if (plausibility(one, other) <= plausibility(other, one)) places.push_back(one.end);
    if (plausibility(other, one) <= plausibility(one, other)) places.push_back(other.end);
    if (const Interface* intended = partner_elsewhere(one);
        intended != nullptr && partner_elsewhere(other) != nullptr) {
      report_.add({"ip.link", "both ends of a link share their /31 with some other port, so cables may be swapped",
                   "Move each cable to the port that has the matching address, or swap the addresses."},
                  places, detail + " instead of " + describe(*intended));
    } else if (places.size() == 2) {
      report_.add({"ip.link", "the two ends of a link are not in the same subnet"}, places, detail);
    } else {
      report_.add({"ip.link", "the port's address or prefix length does not match the other end of its link",
                   if_partner_is_free(places.front() == one.end ? other : one, places.front(),
                                      "Give it the other address of the far end's /31.")},
                  places, detail);
    }
  }

  const Interface* free_holder(std::uint32_t ip) const {
    const auto holders = holders_.find(ip);
    if (holders == holders_.end()) return nullptr;
    const auto found = std::ranges::find_if(holders->second, [&](const Interface& holder) {
      return !done_.contains(holder.end) && !blamed_.contains(holder.end);
    });
    return found == holders->second.end() ? nullptr : &*found;
  }

  // For interfaces with no known cable, assume that the two addresses of a /31 are linked.
  void pair_the_rest() {
    for (const auto& [ip, holders] : holders_) {
      const Interface* one = free_holder(ip);
      if (one == nullptr || address_of(*one).length != 31) continue;
      const Interface* other = free_holder(partner_of(*one));
      if (other != nullptr && other->config != one->config) {
        done_.insert({one->end, other->end});
        check_pair(*one, *other);
      } else if (!holders_.contains(partner_of(*one)) || other != nullptr) {
        unpaired_.push_back(one);
      } else if (sessions_.to(one->config, partner_of(*one)) == nullptr) {
        without_session_[one->config].push_back(one->end);
      }
    }
  }

  // If another switch has this address as a BGP neighbour, but lacks the /31's other address, blame that switch.
  bool blame_bgp_neighbor(const Interface& unpaired) {
    for (const SwitchConfig* neighbor : sessions_.switches_with_neighbor(address_of(unpaired).ip)) {
      if (neighbor == unpaired.config || !neighbor->tables.contains(Table::addresses)) continue;
      const BgpNeighbor* session = sessions_.to(unpaired.config, partner_of(unpaired));
      if (session == nullptr || (session->remote_as && session->remote_as != neighbor->asn)) continue;
      if (has_duplicate_.contains(neighbor->name)) return true;
      const std::vector<End>& ports = without_session_[neighbor];
      const End place = ports.size() == 1 ? ports.front() : End{neighbor->name, ""};
      if (has_unread_addresses(*neighbor)) {
        report_.not_understood(address_check, Subject::addresses, *neighbor, {neighbor->name, ""});
        return true;
      }
      report_.add({"ip.link",
                   "no port of the switch has " + format_ip(partner_of(unpaired)) + "/31, which the link to " +
                       unpaired.end.device + " " + unpaired.end.port + " and its BGP session need",
                   if_partner_is_free(unpaired, place, "Give that address to the port at this end of the link.")},
                  {place});
      return true;
    }
    return false;
  }

  std::optional<std::uint32_t> expected_as(const Interface& unpaired) const {
    const BgpNeighbor* session = sessions_.to(unpaired.config, partner_of(unpaired));
    return session == nullptr ? std::nullopt : session->remote_as;
  }

  void check_unpaired() {
    // An unpaired /31 may only mean that the far switch's files were not given. It is a fault only if those files are
    // known to be present: either the far switch is a leaf (each leaf has a unique AS), or it has an unpaired /31 that
    // points back. Spines share an AS, so having one spine's files does not prove that the others were given.
    std::set<std::pair<std::uint32_t, std::uint32_t>> as_pairs;
    std::set<std::uint32_t> leaves;
    for (const Interface* unpaired : unpaired_) {
      const auto as = expected_as(*unpaired);
      if (as && unpaired->config->asn) as_pairs.emplace(*unpaired->config->asn, *as);
      if (sessions_.to(unpaired->config, partner_of(*unpaired)) == nullptr)
        without_session_[unpaired->config].push_back(unpaired->end);
    }
    for (const auto& [name, tier] : context_.wiring.tiers) {
      const SwitchConfig* config = switch_at(context_, {name, ""});
      if (tier == 1 && config != nullptr && config->asn && config->tables.contains(Table::addresses))
        leaves.insert(*config->asn);
    }
    for (const Interface* unpaired : unpaired_) {
      if (blame_bgp_neighbor(*unpaired)) continue;
      const auto as = expected_as(*unpaired);
      const auto own = unpaired->config->asn;
      if (as && own && *as != *own && (leaves.contains(*as) || as_pairs.contains({*as, *own}))) {
        report_.add({"ip.link", "no switch in the BGP neighbour's AS has the other address of this port's /31",
                     use_free_subnet},
                    {unpaired->end}, describe(*unpaired));
      } else {
        report_.not_checked(address_check, "the far end of a link is in none of the files", unpaired->end.device);
      }
    }
  }

  const Context& context_;
  const Sessions& sessions_;
  Report& report_;
  std::map<std::uint32_t, std::vector<Interface>> holders_;
  std::set<std::uint32_t> used_elsewhere_;  // by gateways, loopbacks and servers
  std::set<End> done_;
  std::set<End> blamed_;  // ends already reported for a duplicate address
  std::set<std::string> has_duplicate_;
  std::vector<const Interface*> unpaired_;                           // /31 ends with no partner
  std::map<const SwitchConfig*, std::vector<End>> without_session_;  // ends with no partner and no BGP neighbour
  std::vector<Adjacency> adjacencies_;
};

}  // namespace

std::vector<Adjacency> check_addresses(const Context& context, const std::vector<const Link*>& links,
                                       const Sessions& sessions, Report& report) {
  return AddressCheck(context, sessions, report).run(links);
}

}  // namespace switch_audit::routing
