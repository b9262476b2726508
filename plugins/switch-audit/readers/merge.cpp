#include "merge.hpp"

#include <array>
#include <filesystem>

#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

bool names_a_kind(std::string_view word) {
  static constexpr auto words = std::to_array<std::string_view>({"ar",        "bgp",
                                                                 "bgpd",      "cfg",
                                                                 "cli",       "conf",
                                                                 "config",    "configdb",
                                                                 "configs",   "configuration",
                                                                 "db",        "doroce",
                                                                 "frr",       "json",
                                                                 "lldp",      "lldpcli",
                                                                 "lldpctl",   "log",
                                                                 "neighbors", "neighbours",
                                                                 "out",       "output",
                                                                 "qos",       "run",
                                                                 "running",   "runningconfiguration",
                                                                 "show",      "startup",
                                                                 "status",    "table",
                                                                 "txt",       "vtysh"});
  return has(words, lower(word));
}

// Only from the ends, since "dc-ar-leaf1" is a name. A name may begin with "ar-" or "db-" too.
std::string without_kind(std::string_view name) {
  constexpr std::string_view separators = "._- ";
  while (!name.empty()) {
    const std::size_t cut = name.find_last_of(separators);
    const std::string_view word = cut == std::string_view::npos ? name : name.substr(cut + 1);
    if (!word.empty() && !names_a_kind(word)) break;
    name = name.substr(0, cut == std::string_view::npos ? 0 : cut);
  }
  for (bool first = true;; first = false) {
    const std::size_t cut = name.find_first_of(separators);
    if (cut == std::string_view::npos) break;
    const std::string word = lower(name.substr(0, cut));
    if (!names_a_kind(word)) break;
    if (first && (word == "ar" || word == "db") && !contains(lower(name), "config")) break;
    name.remove_prefix(cut + 1);
  }
  return std::string(name);
}

std::filesystem::path full_path(const std::string& path) {
  std::error_code error;
  const auto full = std::filesystem::absolute(path, error);
  return (error ? std::filesystem::path(path) : full).lexically_normal();
}

template <class Value>
void fill(std::optional<Value>& value, const std::optional<Value>& other) {
  if (!value) value = other;
}

void fill(std::string& value, const std::string& other) {
  if (value.empty()) value = other;
}

void fill(std::vector<Address>& addresses, const std::vector<Address>& others) {
  for (const Address& address : others) add_once(addresses, address);
}

void fill(Port& port, Port& other) {
  fill(port.alias, other.alias);
  fill(port.admin_up, other.admin_up);
  fill(port.mtu, other.mtu);
  fill(port.gbps, other.gbps);
  fill(port.addresses, other.addresses);
  fill(port.channel, other.channel);
  fill(port.dscp_map, other.dscp_map);
  fill(port.queue_map, other.queue_map);
  fill(port.group_map, other.group_map);
  port.vlans.merge(other.vlans);
  port.wred.merge(other.wred);
  port.buffers.merge(other.buffers);
  if (port.pfc.none()) port.pfc = other.pfc;
  port.has_qos = port.has_qos || other.has_qos;
  port.names_pfc = port.names_pfc || other.names_pfc;
  port.watched |= other.watched;
  port.watchdog = port.watchdog || other.watchdog;
}

void fill(std::vector<BgpNeighbor>& neighbors, const std::vector<BgpNeighbor>& others) {
  std::map<std::tuple<std::optional<std::uint32_t>, std::string, std::optional<Address>>, std::size_t> known;
  for (std::size_t index = 0; index < neighbors.size(); ++index)
    known[{neighbors[index].ip, neighbors[index].interface, neighbors[index].range}] = index;
  for (const BgpNeighbor& other : others) {
    const auto found = known.find({other.ip, other.interface, other.range});
    if (found == known.end()) {
      neighbors.push_back(other);
    } else {
      fill(neighbors[found->second].local_ip, other.local_ip);
    }
  }
}

// Where saved outputs disagree, the feature is not shown to be running.
void agree(std::optional<bool>& running, const std::optional<bool>& other) {
  if (other) running = running.value_or(true) && *other;
}

// Where both speak, the first prevails.
SwitchConfig merged(SwitchConfig config, SwitchConfig other) {
  config.files.insert(config.files.end(), other.files.begin(), other.files.end());
  std::ranges::sort(config.files);
  config.command_line = config.command_line || other.command_line;
  config.bgp_shut_down = config.bgp_shut_down || other.bgp_shut_down;
  config.shut_vlans.merge(other.shut_vlans);
  config.tables.merge(other.tables);
  for (auto& [name, port] : other.ports) fill(config.ports[name], port);
  for (auto& [name, port] : other.channels) fill(config.channels[name], port);
  for (const auto& [vlan, addresses] : other.gateways) fill(config.gateways[vlan], addresses);
  config.dscp_maps.merge(other.dscp_maps);
  config.queue_maps.merge(other.queue_maps);
  config.group_maps.merge(other.group_maps);
  config.wred_profiles.merge(other.wred_profiles);
  config.buffer_profiles.merge(other.buffer_profiles);
  fill(config.role, other.role);
  fill(config.default_dscp_map, other.default_dscp_map);
  fill(config.asn, other.asn);
  fill(config.router_id, other.router_id);
  fill(config.neighbors, other.neighbors);
  if (other.ar_saved) config.ar_saved = config.ar_saved.value_or(false) || *other.ar_saved;
  agree(config.ar_running, other.ar_running);
  agree(config.doroce_running, other.doroce_running);
  return config;
}

struct Held {
  SwitchConfig config;
  Origins::Claim claim;
};

// Moves the switch of this name, if there is one, out of the fabric and into `held`.
void absorb(const std::string& name, Held& held, Fabric& fabric) {
  auto node = fabric.origins.claims.extract(name);
  if (node.empty()) return;
  Origins::Claim& earlier = node.mapped();
  Origins::Claim& claim = held.claim;
  if (earlier.stated != claim.stated ? earlier.stated : lower(claim.key) == name && earlier.key < claim.key)
    claim.key = earlier.key;
  for (const auto& [style, file] : earlier.whole) {
    if (!claim.whole.emplace(style, file).second)
      throw Damage("is a second whole configuration of " + claim.key + ", after " + file +
                   "; each switch needs a hostname of its own");
  }
  SwitchConfig config = std::move(fabric.switches.extract(earlier.key).mapped());
  // FRR's own file is what BGP runs, whatever config_db says.
  held.config = earlier.typed && !claim.typed ? merged(std::move(config), std::move(held.config))
                                              : merged(std::move(held.config), std::move(config));
  claim.stated = claim.stated || earlier.stated;
  claim.typed = claim.typed || earlier.typed;
  claim.cables.insert(claim.cables.end(), earlier.cables.begin(), earlier.cables.end());
}

}  // namespace

std::string device_of_file(const std::string& path) {
  const std::filesystem::path full = full_path(path);
  for (auto rest = full; rest.has_relative_path(); rest = rest.parent_path()) {
    if (std::string name = without_kind(rest.filename().string()); !name.empty()) return name;
  }
  return full.stem().string();
}

void add_part(const std::string& path, Part part, Fabric& fabric) {
  Origins& origins = fabric.origins;
  const std::string device = device_of_file(path);
  const std::string place = full_path(path).parent_path().string() + "/" + lower(device);
  const bool stated = !is_default_name(part.config.name);
  Held held{.claim = {.key = stated ? part.config.name : device,
                      .stated = stated,
                      .typed = part.style == "command lines" || part.style == "FRR"}};
  held.config = std::move(part.config);
  held.config.files = {path};
  if (part.whole) held.claim.whole[part.style] = path;
  for (Cable& cable : part.cables) {
    held.claim.cables.push_back(fabric.cables.size());
    fabric.cables.push_back(std::move(cable));
  }

  // A file that states no name belongs with the one beside it that does.
  std::string name = lower(held.claim.key);
  if (stated && origins.places.emplace(place, name).second) {
    const auto nameless = origins.claims.find(lower(device));
    const auto beside = [&](const std::string& file) {
      return full_path(file).parent_path() == full_path(path).parent_path();
    };
    if (nameless != origins.claims.end() && !nameless->second.stated &&
        std::ranges::any_of(fabric.switches.at(nameless->second.key).files, beside))
      absorb(lower(device), held, fabric);
  } else if (const auto found = origins.places.find(place); !stated && found != origins.places.end()) {
    name = found->second;
  }
  absorb(name, held, fabric);

  held.config.name = held.claim.key;
  for (const std::size_t index : held.claim.cables) fabric.cables[index].one.device = held.claim.key;
  fabric.switches[held.claim.key] = std::move(held.config);
  origins.claims[name] = std::move(held.claim);
}

}  // namespace switch_audit
