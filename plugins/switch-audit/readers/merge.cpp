#include "merge.hpp"

#include <array>
#include <filesystem>

#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

bool is_file_type_word(std::string_view word) {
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

// Strips words such as "config" from both ends of a file's name, but not from the middle: "dc-ar-leaf1" is a hostname.
// A leading "ar-" or "db-" is kept too, unless the name also has "config".
std::string without_file_type(std::string_view name) {
  constexpr std::string_view separators = "._- ";
  while (!name.empty()) {
    const std::size_t cut = name.find_last_of(separators);
    const std::string_view word = cut == std::string_view::npos ? name : name.substr(cut + 1);
    if (!word.empty() && !is_file_type_word(word)) break;
    name = name.substr(0, cut == std::string_view::npos ? 0 : cut);
  }
  for (bool first = true;; first = false) {
    const std::size_t cut = name.find_first_of(separators);
    if (cut == std::string_view::npos) break;
    const std::string word = lower(name.substr(0, cut));
    if (!is_file_type_word(word)) break;
    if (first && (word == "ar" || word == "db") && !contains(lower(name), "config")) break;
    name.remove_prefix(cut + 1);
  }
  return std::string(name);
}

std::filesystem::path full_path(std::string_view path) {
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
  port.has_pfc_key = port.has_pfc_key || other.has_pfc_key;
  port.watched |= other.watched;
  port.unread.add(other.unread);
  port.watchdog = port.watchdog || other.watchdog;
}

void fill(std::vector<BgpNeighbor>& neighbors, const std::vector<BgpNeighbor>& others) {
  std::map<NeighborKey, std::size_t> known;
  for (std::size_t index = 0; index < neighbors.size(); ++index) known[key_of(neighbors[index])] = index;
  for (const BgpNeighbor& other : others) {
    const auto found = known.find(key_of(other));
    if (found == known.end()) {
      neighbors.push_back(other);
      continue;
    }
    BgpNeighbor& neighbor = neighbors[found->second];
    fill(neighbor.local_ip, other.local_ip);
    if (!neighbor.lacks_remote_as) continue;
    neighbor.remote_as = other.remote_as;
    neighbor.peering = other.peering;
    neighbor.lacks_remote_as = other.lacks_remote_as;
  }
}

// If saved outputs disagree, treat the feature as not running.
void merge_running_state(std::optional<bool>& running, const std::optional<bool>& other) {
  if (other) running = running.value_or(true) && *other;
}

// Commands may name a port by the alias that config_db gives it, such as Eth1/1 for Ethernet0.
void resolve_aliases(SwitchConfig& config, const SwitchConfig& with_aliases) {
  std::map<std::string, std::string> names;
  for (const auto& [name, port] : with_aliases.ports) {
    const std::string alias = canonical_port(port.alias);
    if (alias.empty() || with_aliases.ports.contains(alias) || config.ports.contains(name)) continue;
    names[alias] = name;
    if (auto node = config.ports.extract(alias)) config.ports[name] = std::move(node.mapped());
  }
  for (BgpNeighbor& neighbor : config.neighbors) {
    if (const auto name = names.find(neighbor.interface); name != names.end()) neighbor.interface = name->second;
  }
}

// An unknown command in one file does not put in doubt what a full configuration states.
void settle_unread(SwitchConfig& config, const SwitchConfig& other) {
  for (auto& [name, port] : config.ports) {
    if (const auto same = other.ports.find(name); same != other.ports.end())
      port.unread = port.unread.without(stated_in_full(other, same->second));
  }
}

// Merges two configurations of one switch. Where they disagree, `config` wins and the conflict is recorded.
SwitchConfig merged(SwitchConfig config, SwitchConfig other) {
  resolve_aliases(config, other);
  resolve_aliases(other, config);
  config.conflicts.merge(find_conflicts(config, other));
  config.conflicts.merge(other.conflicts);
  settle_unread(config, other);
  settle_unread(other, config);
  config.files.merge(other.files);
  config.absent_is_off = config.absent_is_off || other.absent_is_off;
  config.in_full_config.merge(other.in_full_config);
  config.could_show.merge(other.could_show);
  config.unread.add(other.unread);
  config.unknown_lines.merge(other.unknown_lines);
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
  merge_running_state(config.ar_running, other.ar_running);
  merge_running_state(config.doroce_running, other.doroce_running);
  return config;
}

struct PendingSwitch {
  SwitchConfig config;
  FileIndex::SwitchFiles entry;
};

// If the fabric already has a switch with this name, removes it and merges it into `pending`.
void merge_existing(const std::string& name, PendingSwitch& pending, Fabric& fabric) {
  auto node = fabric.file_index.by_name.extract(name);
  if (node.empty()) return;
  FileIndex::SwitchFiles& earlier = node.mapped();
  FileIndex::SwitchFiles& entry = pending.entry;
  if (earlier.has_hostname != entry.has_hostname ? earlier.has_hostname
                                                 : lower(entry.key) == name && earlier.key < entry.key)
    entry.key = earlier.key;
  for (const auto& [style, file] : earlier.full_configs) {
    if (!entry.full_configs.emplace(style, file).second)
      throw DamagedInput("is a second full configuration of " + entry.key + " (the first is " + file +
                         "); each switch needs its own hostname");
  }
  SwitchConfig config = std::move(fabric.switches.extract(earlier.key).mapped());
  // BGP runs from FRR's own file, so command files win over config_db.
  pending.config = earlier.from_commands && !entry.from_commands ? merged(std::move(config), std::move(pending.config))
                                                                 : merged(std::move(pending.config), std::move(config));
  entry.has_hostname = entry.has_hostname || earlier.has_hostname;
  entry.from_commands = entry.from_commands || earlier.from_commands;
  entry.cables.insert(entry.cables.end(), earlier.cables.begin(), earlier.cables.end());
}

}  // namespace

std::string device_of_file(const std::string& path) {
  const std::filesystem::path full = full_path(path);
  for (auto rest = full; rest.has_relative_path(); rest = rest.parent_path()) {
    if (std::string name = without_file_type(rest.filename().string()); !name.empty()) return name;
  }
  return full.stem().string();
}

void add_part(const std::string& path, ConfigPart part, Fabric& fabric) {
  FileIndex& file_index = fabric.file_index;
  const std::string device = device_of_file(path);
  const std::string place = full_path(path).parent_path().string() + "/" + lower(device);
  const bool has_hostname = !is_default_name(part.config.name);
  PendingSwitch pending{.entry = {.key = has_hostname ? part.config.name : device,
                                  .has_hostname = has_hostname,
                                  .from_commands = part.style == "command lines" || part.style == "FRR"}};
  pending.config = std::move(part.config);
  pending.config.files = {path};
  if (part.is_full_config) pending.entry.full_configs[part.style] = path;
  for (Cable& cable : part.cables) {
    pending.entry.cables.push_back(fabric.cables.size());
    fabric.cables.push_back(std::move(cable));
  }

  // If a file has no hostname, take the hostname from a similarly named file in the same folder.
  std::string name = lower(pending.entry.key);
  if (has_hostname && file_index.hostname_by_path.emplace(place, name).second) {
    const auto nameless = file_index.by_name.find(lower(device));
    const auto beside = [&](std::string_view file) {
      return full_path(file).parent_path() == full_path(path).parent_path();
    };
    if (nameless != file_index.by_name.end() && !nameless->second.has_hostname &&
        std::ranges::any_of(fabric.switches.at(nameless->second.key).files, beside))
      merge_existing(lower(device), pending, fabric);
  } else if (const auto found = file_index.hostname_by_path.find(place);
             !has_hostname && found != file_index.hostname_by_path.end()) {
    name = found->second;
  }
  merge_existing(name, pending, fabric);

  pending.config.name = pending.entry.key;
  for (const std::size_t index : pending.entry.cables) fabric.cables[index].one.device = pending.entry.key;
  fabric.switches[pending.entry.key] = std::move(pending.config);
  file_index.by_name[name] = std::move(pending.entry);
}

}  // namespace switch_audit
