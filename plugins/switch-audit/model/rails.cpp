// Numbers each server's NICs, and finds the servers that it shares its leaves with.
#include "rails.hpp"

#include "fabricgate/text.hpp"
#include "majority.hpp"
#include "port_names.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;
using PortNames = std::vector<std::string>;

// Numbers each server's NICs. A missing cable would shift the numbers, so a server that lacks a cable uses the port
// list of a fully cabled server.
void number_nics(std::vector<ServerRails>& servers) {
  constexpr std::size_t most_kinds = 16;
  std::map<PortNames, int> counts;
  for (const ServerRails& server : servers) ++counts[server.ports];
  std::vector<std::pair<PortNames, int>> kinds(counts.begin(), counts.end());
  std::ranges::stable_sort(kinds, std::greater(), &std::pair<PortNames, int>::second);
  kinds.resize(std::min(kinds.size(), most_kinds));
  for (ServerRails& server : servers) {
    for (const auto& [ports, count] : kinds) {
      if (ports.size() > server.ports.size() && std::ranges::includes(ports, server.ports, in_nic_order))
        server.ports = ports;
    }
    // If a server has fewer ports than usual, under names no other server uses, its missing NIC cannot be identified.
    server.numbered = std::ranges::none_of(server.ports, is_mac_address) &&
                      (server.ports.size() >= kinds.front().first.size() || counts[server.ports] > 1);
  }
}

// A pattern is one way of cabling a server: its list of leaves, by NIC number.
struct Pattern {
  int servers = 0;
  std::string first_server;
};
using Patterns = std::map<Leaves, Pattern>;
using Entry = Patterns::value_type;

auto weight_of(const Entry& entry) {
  return std::pair(entry.second.servers, -std::ranges::count(entry.first, ""));
}

// Compares two cabling patterns. Returns how many NICs of `own` are on any leaf of `other`, and how many are on the
// same leaf in both.
std::pair<std::size_t, std::size_t> likeness(const Leaves& own, const Leaves& other) {
  std::pair<std::size_t, std::size_t> alike;
  for (std::size_t rail = 0; rail < own.size(); ++rail) {
    if (own[rail].empty()) continue;
    alike.first += has(other, own[rail]) ? 1 : 0;
    alike.second += own[rail] == other[rail] ? 1 : 0;
  }
  return alike;
}

// Returns the pattern most like `own`, among the leading patterns of the leaves that `own` uses. `leading` maps each
// leaf to the most common pattern on that leaf.
const Entry& nearest(const Entry& own, const std::map<std::string, const Entry*>& leading) {
  const Entry* best = nullptr;
  const auto score = [&](const Entry& entry) { return std::pair(likeness(own.first, entry.first), weight_of(entry)); };
  for (const std::string& leaf : own.first) {
    if (leaf.empty()) continue;
    const Entry* other = leading.at(leaf);
    if (other == &own || other->first.size() != own.first.size()) continue;
    if (best == nullptr || score(*other) > score(*best)) best = other;
  }
  return best == nullptr ? own : *best;
}

void find_expected(std::vector<ServerRails>& servers) {
  Patterns patterns;
  for (const ServerRails& server : servers)
    ++patterns.try_emplace(server.leaves, Pattern{0, server.name}).first->second.servers;
  std::map<std::string, const Entry*> leading;
  for (const Entry& entry : patterns) {
    for (const std::string& leaf : entry.first) {
      const Entry*& best = leading[leaf];
      if (best == nullptr || weight_of(entry) > weight_of(*best)) best = &entry;
    }
  }
  for (ServerRails& server : servers) {
    const Entry& own = *patterns.find(server.leaves);
    const Entry& other = nearest(own, leading);
    server.expected = server.leaves;
    for (std::size_t rail = 0; &other != &own && rail < own.first.size(); ++rail) {
      const std::string& leaf = own.first[rail];
      // A rail may span several leaves. A different leaf is accepted if this pattern is the most common one on it, or
      // if enough servers share this pattern.
      const bool by_design =
          !leaf.empty() && !has(other.first, leaf) &&
          (leading.at(leaf) == &own || (own.second.servers > 1 && own.second.servers * 4 > other.second.servers));
      if (!by_design && !other.first[rail].empty()) server.expected[rail] = other.first[rail];
    }
    if (&other != &own && weight_of(own) == weight_of(other)) server.tied_with = other.second.first_server;
  }
}

}  // namespace

std::vector<ServerRails> find_rails(const Wiring& wiring) {
  std::map<std::string, PortNames> ports;
  for (const Link& link : wiring.links) {
    if (tier_in(wiring, link.lower.device) == 0 && tier_in(wiring, link.upper.device) != 0)
      ports[link.lower.device].push_back(link.lower.port);
  }
  std::vector<ServerRails> servers;
  for (auto& [name, names] : ports) {
    std::ranges::sort(names, in_nic_order);
    servers.push_back({.name = name, .ports = std::move(names)});
  }
  std::ranges::sort(servers, in_natural_order, &ServerRails::name);
  number_nics(servers);
  for (ServerRails& server : servers) {
    for (const std::string& port : server.ports) {
      const auto found = wiring.link_at.find({server.name, port});
      const Link* link = found == wiring.link_at.end() ? nullptr : &wiring.links[found->second];
      server.links.push_back(link);
      server.leaves.push_back(link != nullptr && tier_in(wiring, link->upper.device) == 1 ? link->upper.device : "");
    }
  }
  find_expected(servers);
  return servers;
}

}  // namespace switch_audit
