// Finds each device's tier. It first separates servers from switches, then works upwards from the servers. Each step
// follows the majority of a device's links, so that one wrong cable changes no tier.
#include "fabricgate/text.hpp"
#include "majority.hpp"
#include "port_names.hpp"
#include "wiring.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

constexpr int unknown_tier = -1;
constexpr int most_nics = 16;

struct Device {
  std::map<std::size_t, int> peers;  // the number of links to each device, by its index
  std::map<std::string_view, int> styles;
  int links = 0;
  int switch_ports = 0;
  int nic_ports = 0;
  int hint = unknown_tier;  // the tier that its role or name suggests
  bool has_gateways = false;
  std::optional<bool> is_switch;
  int tier = unknown_tier;
};

int tier_suggested_by(std::string_view name) {
  const auto fits = [&](std::initializer_list<std::string_view> patterns) {
    return std::ranges::any_of(patterns, [&](std::string_view pattern) { return matches(pattern, name); });
  };
  if (fits({"*super*", "core*"})) return 3;
  if (fits({"*spine*"})) return 2;
  if (fits({"*leaf*", "tor*"})) return 1;
  return fits({"*gpu*", "*node*", "*server*", "*host*", "*dgx*", "*hgx*"}) ? 0 : unknown_tier;
}

class Tiers {
 public:
  Tiers(const Fabric& fabric, const std::vector<Link>& links) {
    for (const Link& link : links) {
      add_end(link.lower, link.upper);
      add_end(link.upper, link.lower);
    }
    for (const auto& [name, is_switch] : fabric.lldp_devices) {
      if (is_switch) devices_[index_of(name)].is_switch = true;
    }
    for (const auto& [name, config] : fabric.switches) {
      Device& device = devices_[index_of(name)];
      device.is_switch = true;
      device.has_gateways = !config.gateways.empty();
      if (!config.role.empty()) device.hint = tier_suggested_by(config.role);
    }
  }

  std::map<std::string, int> find() {
    find_servers();
    find_leaves();
    assign_upper_tiers();
    // Fall back on weaker signs of a leaf, for a pod with very few servers or for files that show no servers.
    mark_leaves([&](const Device& device) { return links_to(device, 0) > 0; });
    mark_leaves([](const Device& device) { return device.has_gateways && device.hint < 2; });
    mark_leaves([](const Device& device) { return device.hint == 1; });
    std::map<std::string, int> tiers;
    for (const auto& [name, index] : indexes_) {
      const Device& device = devices_[index];
      if (device.tier != unknown_tier || device.hint > 0)
        tiers[name] = device.tier != unknown_tier ? device.tier : device.hint;
    }
    return tiers;
  }

 private:
  std::size_t index_of(const std::string& name) {
    const auto [place, added] = indexes_.try_emplace(name, devices_.size());
    if (added) devices_.push_back({.hint = tier_suggested_by(name)});
    return place->second;
  }

  void add_end(const End& end, const End& far) {
    const std::size_t peer = index_of(far.device);
    Device& device = devices_[index_of(end.device)];
    ++device.peers[peer];
    ++device.links;
    ++device.styles[port_style(end.port)];
    device.switch_ports += is_switch_port(end.port) ? 1 : 0;
    device.nic_ports += is_nic_port(end.port) ? 1 : 0;
  }

  template <class Test>
  int links_where(const Device& device, const Test& test) const {
    int links = 0;
    for (const auto& [peer, count] : device.peers) links += test(devices_[peer]) ? count : 0;
    return links;
  }

  int links_to(const Device& device, int tier) const {
    return links_where(device, [&](const Device& peer) { return peer.tier == tier; });
  }

  static std::string_view style_of(const Device& device) { return most_common(device.styles).first; }

  std::optional<bool> is_switch_by_itself(const Device& device) const {
    if (device.nic_ports * 2 > device.links && device.hint < 1) return false;
    if (device.switch_ports * 2 > device.links || device.links > most_nics) return true;
    const int unlike = links_where(device, [&](const Device& peer) { return style_of(peer) != style_of(device); });
    if (style_of(device) == "eth" && unlike * 2 > device.links && device.hint < 1) return false;
    return device.hint == unknown_tier ? std::nullopt : std::optional(device.hint > 0);
  }

  void find_servers() {
    for (Device& device : devices_) {
      if (!device.is_switch) device.is_switch = is_switch_by_itself(device);
    }
    for (Device& device : devices_) {
      if (device.is_switch) continue;
      const int to_servers = links_where(device, [](const Device& peer) { return peer.is_switch == false; });
      const int to_larger =
          links_where(device, [&](const Device& peer) { return peer.is_switch == true || peer.links > device.links; });
      if (to_servers > 0 || to_larger == 0) device.is_switch = true;
    }
    std::set<std::string_view> styles;
    std::set<std::string_view> switch_styles;
    for (const Device& device : devices_) {
      if (device.links == 0) continue;
      styles.insert(style_of(device));
      if (device.is_switch == true) switch_styles.insert(switch_style(device));
    }
    for (Device& device : devices_) {
      if (!device.is_switch) device.is_switch = styles.size() > 1 && switch_styles.contains(switch_style(device));
      if (device.is_switch == false) device.tier = 0;
    }
  }

  // unify_names() renames "Eth" ports to "Ethernet" only on known switches, so treat the two styles as one.
  static std::string_view switch_style(const Device& device) {
    return style_of(device) == "Eth" ? "Ethernet" : style_of(device);
  }

  void find_leaves() {
    std::vector<std::pair<int, Device*>> serving;
    for (Device& device : devices_) {
      if (const int servers = links_to(device, 0); servers > 0 && device.tier != 0)
        serving.emplace_back(servers, &device);
    }
    std::ranges::stable_sort(serving, std::greater(), [](const auto& each) {
      return std::pair(each.first, each.second->has_gateways || each.second->hint == 1);
    });
    for (const auto& [servers, device] : serving) {
      const int to_leaves = links_to(*device, 1);
      const bool above_leaves = to_leaves > servers && to_leaves * 3 > device->links - servers;
      const bool miscabled = servers == 1 && (device->hint > 1 || serving.front().first >= 4) && device->hint != 1;
      if (!above_leaves && !miscabled) device->tier = 1;
    }
  }

  template <class Test>
  void mark_leaves(const Test& test) {
    for (Device& device : devices_) {
      if (device.tier == unknown_tier && test(device) && links_to(device, 1) == 0) device.tier = 1;
    }
    assign_upper_tiers();
  }

  // A switch that is cabled to spines is either a super-spine or a leaf with no known servers. It is a leaf if it has
  // nearly the same spines as a known leaf.
  int tier_beyond_spines(const Device& device) const {
    if (device.hint == 3) return 3;
    if (device.hint == 1 || device.has_gateways) return 1;
    const Device& spine = devices_[most_common(peers_in(device, 2)).first];
    const auto leaves = peers_in(spine, 1);
    if (leaves.empty()) return 3;
    const auto of_leaf = peers_in(devices_[most_common(leaves).first], 2);
    const auto own = peers_in(device, 2);
    const auto shared = static_cast<std::size_t>(
        std::ranges::count_if(own, [&](const auto& each) { return of_leaf.contains(each.first); }));
    if (shared * 4 < own.size() * 3) return 3;
    return shared * 4 >= of_leaf.size() * 3 ? 1 : unknown_tier;
  }

  std::map<std::size_t, int> peers_in(const Device& device, int tier) const {
    std::map<std::size_t, int> peers = device.peers;
    std::erase_if(peers, [&](const auto& each) { return devices_[each.first].tier != tier; });
    return peers;
  }

  void assign_upper_tiers() {
    std::map<const Device*, int> to_leaves;
    for (const Device& device : devices_) to_leaves[&device] = device.tier == 1 ? 0 : links_to(device, 1);
    for (Device& device : devices_) {
      const int own = to_leaves[&device];
      if (device.tier != unknown_tier || own == 0) continue;
      const int to_spines =
          links_where(device, [&](const Device& peer) { return peer.tier != 0 && to_leaves[&peer] > own; });
      if (to_spines <= own) device.tier = 2;
    }
    for (Device& device : devices_) {
      if (device.tier == unknown_tier && links_to(device, 2) > 0) device.tier = tier_beyond_spines(device);
    }
  }

  std::map<std::string, std::size_t> indexes_;
  std::vector<Device> devices_;
};

}  // namespace

std::map<std::string, int> find_tiers(const Fabric& fabric, const std::vector<Link>& links) {
  return Tiers(fabric, links).find();
}

}  // namespace switch_audit
