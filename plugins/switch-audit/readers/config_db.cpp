#include "config_db.hpp"

#include <array>

#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

struct DbEntry {
  const std::string& key;
  Fields fields;
};

// One entry of one table. Its errors name the table and the field, but never quote a value, which may be a secret.
struct DbRow {
  std::string_view table;
  const DbEntry& entry;
  const DbTables& tables;
  std::string_view path;
  Budget& budget;

  [[noreturn]] void refuse(std::string_view what) const {
    const std::string port = canonical_port(entry.key.substr(0, entry.key.find_first_of("|,")));
    const bool plain = port.starts_with("Ethernet") && port.find_first_not_of("0123456789/", 8) == std::string::npos &&
                       port.size() <= longest_name;
    throw DamagedInput("has an unreadable " + std::string(what) + " in " + std::string(table) +
                       (plain ? " for " + port : ""));
  }

  std::string text(std::string_view field) const {
    const auto found = entry.fields.find(field);
    if (found == entry.fields.end()) return {};
    const auto& value = found->second;
    if (!value) refuse(field);
    return std::string(trim(*value));
  }

  // SONiC's templates write "None" for a value that was never given.
  template <class Parse>
  auto value(std::string_view field, Parse parse) const -> decltype(parse(field)) {
    const std::string given = text(field);
    if (given.empty() || given == "None") return std::nullopt;
    const auto parsed = parse(given);
    if (!parsed) refuse(field);
    return parsed;
  }

  // Older releases write "[WRED_PROFILE|NAME]" for "NAME".
  std::string reference(std::string_view field) const {
    std::string name = text(field);
    const std::size_t bar = name.find_first_of("|:");
    if (!name.starts_with('[') || !name.ends_with(']') || bar == std::string::npos) return kept_name(name);
    return kept_name(name.substr(bar + 1, name.size() - bar - 2));
  }

  // One part of a key such as "Vlan100|Ethernet0". Parts count from the end, because a chassis prefixes its host and
  // ASIC.
  std::string key(std::size_t from_end) const {
    auto parts = split(entry.key, "|");
    return from_end < parts.size() ? std::move(parts[parts.size() - 1 - from_end]) : std::string();
  }
};

Port& port_of(const DbRow& row, const std::string& name, ConfigPart& part) {
  row.budget.spend(Item::port_command);
  return name.starts_with("PortChannel") ? row.budget.entry(Item::port, part.config.channels, name)
                                         : row.budget.entry(Item::port, part.config.ports, canonical_port(name));
}

std::vector<Port*> ports_of(const DbRow& row, const std::string& list, ConfigPart& part) {
  std::vector<Port*> ports;
  for (const std::string& name : split(list, ",")) {
    if (!matches("global", name) && !matches("cpu", name)) ports.push_back(&port_of(row, name, part));
  }
  return ports;
}

int vlan_of(const DbRow& row, const std::string& name) {
  const auto vlan = matches("vlan*", name) ? number_up_to(name.substr(4), last_vlan) : std::nullopt;
  if (!vlan) row.refuse("key");
  return *vlan;
}

void read_metadata(const DbRow& row, ConfigPart& part) {
  if (row.entry.key != "localhost") return;
  SwitchConfig& config = part.config;
  if (const std::string name = row.text("hostname"); is_host_name(name) && name != "None")
    config.name = kept_name(name);
  config.asn = row.value("bgp_asn", parse_asn);
  config.router_id = row.value("bgp_router_id", parse_ip);
  // "LeafRouter" is ignored: it is SONiC's default, and SONiC's own designs use it for the tier above the racks.
  const std::string type = row.text("type");
  if (matches("*ToRRouter", type) || matches("leaf", type)) config.role = "leaf";
  if (matches("spine*", type)) config.role = "spine";
  if (matches("super*spine*", type)) config.role = "superspine";
}

void read_port(const DbRow& row, ConfigPart& part) {
  Port& port = port_of(row, row.entry.key, part);
  port.alias = kept_name(row.text("alias"));
  port.mtu = row.value("mtu", to_number<std::uint16_t>);
  if (const auto mbps = row.value("speed", to_number<std::uint32_t>); mbps && *mbps > 0) port.gbps = *mbps / 1000.0;
  // SONiC keeps a port down unless its entry says otherwise. A file with no PORT table only amends another.
  const std::string status = row.text("admin_status");
  if (!status.empty() || row.tables.contains("PORT")) port.admin_up = matches("up", status);
  for (Port* member : ports_of(row, row.text("members"), part)) member->channel = row.entry.key;
}

void read_channel_member(const DbRow& row, ConfigPart& part) {
  if (row.key(1).empty()) row.refuse("key");
  row.budget.entry(Item::port, part.config.channels, row.key(1));
  port_of(row, row.key(0), part).channel = row.key(1);
}

void read_address(const DbRow& row, ConfigPart& part) {
  const std::string owner = row.key(1);
  const std::string vrf = owner.empty() ? row.text("vrf_name") : "";
  if (!vrf.empty() && vrf != "default" && (row.table == "INTERFACE" || row.table == "PORTCHANNEL_INTERFACE")) {
    port_of(row, row.entry.key, part).unread.add({Subject::bgp});  // only the default VRF's neighbours are read
    part.config.unknown_lines.try_emplace({Subject::bgp}, SourceLine{row.path});
  }
  if (owner.empty() || contains(row.key(0), ":")) return;
  const auto address = parse_address(row.key(0));
  if (!address) row.refuse("address");
  row.budget.spend(Item::address);
  if (row.table == "VLAN_INTERFACE") {
    add_once(part.config.gateways[vlan_of(row, owner)], *address);
  } else if (row.table != "LOOPBACK_INTERFACE") {
    add_once(port_of(row, owner, part).addresses, *address);
  } else if (owner == "Loopback0" && !part.config.router_id) {
    part.config.router_id = address->ip;
  }
}

void read_vlan(const DbRow& row, ConfigPart& part) {
  if (matches("down", row.text("admin_status"))) part.config.shut_vlans.insert(vlan_of(row, row.entry.key));
  const std::vector<Port*> ports = ports_of(row, row.text("members"), part);
  row.budget.spend(Item::assignment, 1 + ports.size());
  for (Port* port : ports) port->vlans.insert(vlan_of(row, row.entry.key));
}

void read_vlan_member(const DbRow& row, ConfigPart& part) {
  const int vlan = vlan_of(row, row.key(1));
  row.budget.spend(Item::assignment);
  port_of(row, row.key(0), part).vlans.insert(vlan);
}

void read_bgp_globals(const DbRow& row, ConfigPart& part) {
  if (row.entry.key != "default") return;
  if (const auto asn = row.value("local_asn", parse_asn)) part.config.asn = asn;
  if (const auto id = row.value("router_id", parse_ip)) part.config.router_id = id;
}

// Fills in the AS numbers that the neighbour still lacks. `row` is the entry of the neighbour or of its peer group.
void read_as_numbers(const DbRow& row, BgpNeighbor& neighbor) {
  if (!neighbor.local_as) neighbor.local_as = row.value("local_asn", parse_asn);
  if (neighbor.remote_as || neighbor.peering != Peering::unstated) return;
  neighbor.peering = parse_peering(row.text("asn"));
  if (neighbor.peering == Peering::unstated) neighbor.remote_as = row.value("asn", parse_asn);
  if (neighbor.peering == Peering::unstated && !neighbor.remote_as)
    neighbor.peering = parse_peering(row.text("peer_type"));
}

void read_bgp_neighbor(const DbRow& row, ConfigPart& part) {
  if (const std::string vrf = row.key(1); !vrf.empty() && vrf != "default") return;
  row.budget.spend(Item::neighbor);
  const std::string peer = kept_name(row.key(0));
  const std::string status = row.text("admin_status");
  BgpNeighbor neighbor{.ip = parse_ip(peer),
                       .local_ip = parse_ip(row.text("local_addr")),
                       .shut_down = status == "down" || status == "false"};
  read_as_numbers(row, neighbor);
  if (const auto groups = row.tables.find("BGP_PEER_GROUP"); groups != row.tables.end()) {
    const auto group = groups->second.entries.find("default|" + row.text("peer_group_name"));
    if (group != groups->second.entries.end())
      read_as_numbers({groups->first, {group->first, group->second.unpack()}, row.tables, row.path, row.budget},
                      neighbor);
  }
  if (!neighbor.ip && !contains(peer, ":")) neighbor.interface = canonical_port(peer);
  part.config.neighbors.push_back(std::move(neighbor));
}

void read_device_neighbor(const DbRow& row, ConfigPart& part) {
  // "eth0" is the management port.
  if (row.entry.key == "eth0" || row.text("name").empty()) return;
  row.budget.spend(Item::cable);
  part.cables.push_back({.one = {.port = kept_name(row.entry.key)},
                         .other = {kept_name(row.text("name")), kept_name(row.text("port"))},
                         .source = Source::configuration,
                         .file = row.path});
}

void read_port_qos(const DbRow& row, ConfigPart& part) {
  if (matches("global", row.entry.key)) part.config.default_dscp_map = row.reference("dscp_to_tc_map");
  const bool has_pfc_key =
      std::ranges::any_of(row.entry.fields, [](const auto& field) { return field.first.starts_with("pfc"); });
  for (Port* port : ports_of(row, row.entry.key, part)) {
    port->has_qos = true;
    port->has_pfc_key = port->has_pfc_key || has_pfc_key;
    port->pfc |= row.value("pfc_enable", parse_set<8>).value_or(Priorities());
    port->watched |= row.value("pfcwd_sw_enable", parse_set<8>).value_or(Priorities());
    if (row.entry.fields.contains("pfcwd_sw_enable")) part.config.tables.insert(Table::watched_queues);
    for (const auto& [field, name] : {std::pair{"dscp_to_tc_map", &port->dscp_map},
                                      {"tc_to_queue_map", &port->queue_map},
                                      {"tc_to_pg_map", &port->group_map}}) {
      if (std::string given = row.reference(field); !given.empty()) *name = std::move(given);
    }
  }
}

template <auto Maps>
void read_map(const DbRow& row, ConfigPart& part) {
  NumberMap& map = row.budget.entry(Item::definition, part.config.*Maps, row.entry.key);
  for (const auto& [from, to] : row.entry.fields) {
    if (from == "NULL") continue;  // Redis's placeholder in an entry with no fields
    const auto keys = parse_set<64>(from);
    const auto value = number_up_to(trim(to.value_or("")), 255);
    if (!keys || !value) row.refuse("mapping");
    row.budget.spend(Item::assignment, keys->count());
    assign(map, *keys, *value);
  }
}

// Reads a table that assigns profiles to queues or priority groups, with keys such as "Ethernet0,Ethernet4|3-4".
template <auto Profiles>
void read_binding(const DbRow& row, ConfigPart& part) {
  const auto indexes = parse_set<64>(row.key(0));
  if (!indexes || row.key(1).empty()) row.refuse("key");
  const std::string profile = row.reference(row.table == "QUEUE" ? "wred_profile" : "profile");
  if (profile.empty()) return;
  for (Port* port : ports_of(row, row.key(1), part)) {
    row.budget.spend(Item::assignment, indexes->count());
    assign(port->*Profiles, *indexes, profile);
  }
}

void read_wred(const DbRow& row, ConfigPart& part) {
  WredProfile& profile = row.budget.entry(Item::definition, part.config.wred_profiles, row.entry.key);
  for (const std::string colour : {"green", "yellow", "red"}) {
    const Threshold threshold{row.value(colour + "_min_threshold", to_number<std::uint64_t>),
                              row.value(colour + "_max_threshold", to_number<std::uint64_t>),
                              row.value(colour + "_drop_probability", to_number<int>)};
    const std::string enabled = row.text("wred_" + colour + "_enable");
    if (enabled.empty() ? threshold != Threshold() : matches("true", enabled)) profile.colours[colour] = threshold;
  }
  const std::string ecn = lower(row.text("ecn"));
  profile.ecn = (ecn == "ecn_all" || contains(ecn, "green")) && !matches("false", row.text("wred_green_enable"));
}

void read_buffer_profile(const DbRow& row, ConfigPart& part) {
  row.budget.entry(Item::definition, part.config.buffer_profiles, row.entry.key).lossless =
      row.value("xoff", to_number<std::uint64_t>).value_or(0) > 0 || row.text("headroom_type") == "dynamic";
}

void read_watchdog(const DbRow& row, ConfigPart& part) {
  for (Port* port : ports_of(row, row.entry.key, part)) port->watchdog = true;
}

struct TableReader {
  std::string_view name;
  void (*read)(const DbRow&, ConfigPart&);  // null if the table is only looked up while reading another
  std::optional<Table> shows;
};

// The order matters: an explicit router id must be read before the loopback address, which is the fallback.
constexpr auto table_readers = std::to_array<TableReader>({
    {"DEVICE_METADATA", read_metadata, {}},
    {"PORT", read_port, Table::ports},
    {"PORTCHANNEL", read_port, {}},
    {"PORTCHANNEL_MEMBER", read_channel_member, {}},
    {"INTERFACE", read_address, Table::addresses},
    {"PORTCHANNEL_INTERFACE", read_address, Table::addresses},
    {"VLAN", read_vlan, Table::vlans},
    {"VLAN_MEMBER", read_vlan_member, Table::vlans},
    {"VLAN_INTERFACE", read_address, Table::vlans},
    {"BGP_GLOBALS", read_bgp_globals, {}},
    {"LOOPBACK_INTERFACE", read_address, {}},
    {"BGP_PEER_GROUP", nullptr, {}},
    {"BGP_NEIGHBOR", read_bgp_neighbor, Table::bgp},
    {"DEVICE_NEIGHBOR", read_device_neighbor, {}},
    {"PORT_QOS_MAP", read_port_qos, Table::pfc},
    {"DSCP_TO_TC_MAP", read_map<&SwitchConfig::dscp_maps>, Table::dscp_maps},
    {"TC_TO_QUEUE_MAP", read_map<&SwitchConfig::queue_maps>, Table::queue_maps},
    {"TC_TO_PRIORITY_GROUP_MAP", read_map<&SwitchConfig::group_maps>, Table::group_maps},
    {"QUEUE", read_binding<&Port::wred>, Table::queues},
    {"BUFFER_PG", read_binding<&Port::buffers>, Table::buffers},
    {"WRED_PROFILE", read_wred, Table::wred},
    {"BUFFER_PROFILE", read_buffer_profile, {}},
    {"PFC_WD", read_watchdog, Table::watchdog},
});

// In SONiC's split modes, BGP runs from FRR's own file, and config_db's BGP settings are left-overs.
bool leaves_bgp_to_frr(const DbTables& tables) {
  const auto metadata = tables.find("DEVICE_METADATA");
  if (metadata == tables.end() || !metadata->second.entries.contains("localhost")) return false;
  Fields fields = metadata->second.entries.at("localhost").unpack();
  return fields["docker_routing_config_mode"].value_or("").starts_with("split");
}

}  // namespace

const std::vector<std::string_view>& config_db_tables() {
  static const auto names = [] {
    std::vector<std::string_view> all(table_readers.size());
    std::ranges::transform(table_readers, all.begin(), &TableReader::name);
    return all;
  }();
  return names;
}

ConfigPart read_config_db(const DbTables& tables, const std::string& path, Budget& budget) {
  for (const auto& [name, table] : tables) {
    if (table.shape != JsonTable::Shape::object) throw DamagedInput("has a table " + name + " that is not an object");
    if (table.has_odd_entry) throw DamagedInput("has an entry in " + name + " that is not an object");
  }
  ConfigPart part{.style = "config_db", .is_full_config = tables.contains("PORT")};
  SwitchConfig& config = part.config;
  for (const TableReader& reader : table_readers) {
    const auto table = tables.find(reader.name);
    if (table == tables.end() || reader.read == nullptr) continue;
    if (reader.shows) config.tables.insert(*reader.shows);
    for (const auto& [key, fields] : table->second.entries)
      reader.read({reader.name, {key, fields.unpack()}, tables, path, budget}, part);
  }
  adopt_local_as(config);
  if (leaves_bgp_to_frr(tables)) {
    config.tables.erase(Table::bgp);
    config.neighbors.clear();
    config.asn = config.router_id = std::nullopt;
  }
  // The PORT table alone is an extract, which says nothing about QoS.
  if (part.is_full_config && tables.size() > 1) {
    config.in_full_config = config.tables;
    config.could_show = {Table::pfc, Table::wred, Table::queues, Table::dscp_maps, Table::queue_maps, Table::watchdog};
  }
  return part;
}

}  // namespace switch_audit
