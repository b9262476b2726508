// The fabric as the saved files describe it, in one form for all file formats. A setting that no file gives is null or
// empty. Only parsed values are kept, never the text of a line, so that no password can reach a report.
#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fabricgate/detection.hpp"
#include "limits.hpp"
#include "subjects.hpp"

namespace switch_audit {

using Priorities = std::bitset<8>;

// An IPv4 address with its prefix length.
struct Address {
  std::uint32_t ip = 0;
  int length = 32;
  auto operator<=>(const Address&) const = default;
};

struct Threshold {
  std::optional<std::uint64_t> min_bytes;
  std::optional<std::uint64_t> max_bytes;
  std::optional<int> probability;
  auto operator<=>(const Threshold&) const = default;
};

struct WredProfile {
  bool ecn = false;                          // green packets are marked with ECN instead of being dropped
  std::map<std::string, Threshold> colours;  // by "green", "yellow" and "red"; only those that are in use
  bool unknown_units = false;                // a threshold is not in bytes (cells, time), so it was not read
};

struct BufferProfile {
  bool lossless = false;  // the buffer profile has headroom, either fixed or computed by the switch
};

struct Port {
  std::string alias;  // another name, which LLDP or a cable plan may use
  std::optional<bool> admin_up;
  std::optional<int> mtu;
  std::optional<double> gbps;
  std::vector<Address> addresses;
  std::set<int> vlans;
  std::string channel;   // the port channel that it is a member of
  bool has_qos = false;  // the port has an entry in PORT_QOS_MAP, or a QoS command
  Priorities pfc;
  bool has_pfc_key = false;  // a table or a command states its PFC, even as none
  // Each of these three fields is the name of a map in SwitchConfig. An empty name means the default map.
  std::string dscp_map;
  std::string queue_map;
  std::string group_map;
  std::map<int, std::string> wred;  // WRED profile names, by queue
  // Buffer profile names, by priority group. The switch computes any profile that its files do not define.
  std::map<int, std::string> buffers;
  bool watchdog = false;
  Priorities watched;  // the queues listed in `pfcwd_sw_enable`
  Subjects unread;     // the settings that unknown commands may give it, and that therefore cannot be judged
};

enum class Peering { unstated, internal, external, automatic };

struct BgpNeighbor {
  std::optional<std::uint32_t> ip;  // null for an unnumbered or IPv6 neighbour
  std::string interface;
  std::optional<std::uint32_t> remote_as;  // null for "external" and "internal"
  std::optional<std::uint32_t> local_ip;
  bool shut_down = false;
  Peering peering = Peering::unstated;
  std::optional<std::uint32_t> local_as;  // the AS that this session uses instead of the switch's
  std::optional<Address> range;           // `bgp listen range`: accepts any neighbour in this subnet
  bool lacks_remote_as = false;           // its commands give it no remote-as, so its session never starts
};

// Identifies a neighbour within its switch.
using NeighborKey = std::tuple<std::optional<std::uint32_t>, std::string, std::optional<Address>>;

inline NeighborKey key_of(const BgpNeighbor& neighbor) {
  return {neighbor.ip, neighbor.interface, neighbor.range};
}

// The sections that a switch's files contain. A check that needs a missing section is reported as not checked.
enum class Table {
  ports,
  pfc,
  dscp_maps,
  queue_maps,
  group_maps,
  wred,
  queues,
  buffers,
  watchdog,
  watched_queues,
  addresses,
  vlans,
  bgp
};

using NumberMap = std::map<int, int>;

// Looks up a key in the map. A missing key gives 0, as it does on the switch.
inline int mapped(const NumberMap& map, int key) {
  const auto found = map.find(key);
  return found == map.end() ? 0 : found->second;
}

struct SourceLine {
  std::string_view file;
  std::uint64_t number = 0;  // 0 in a JSON file
};

// A setting on which two files of one switch disagree.
struct Conflict {
  std::string_view setting;  // as in "the MTU"
  std::string port;          // empty for a setting of the whole switch
  auto operator<=>(const Conflict&) const = default;
};

// One switch, merged from all its files.
struct SwitchConfig {
  std::string name;
  std::set<std::string_view> files;
  bool command_line = false;   // the switch has a file of CLI commands
  bool absent_is_off = false;  // that file is in a known dialect, which lists PFC and ECN wherever they are on
  std::string role;            // "leaf", "spine" or "superspine", if its configuration says
  std::set<Table> tables;
  std::set<Table> in_full_config;        // the sections that are in a file with the switch's full configuration
  std::set<Table> could_show;            // the QoS sections that such a file's format can have
  std::map<std::string, Port> ports;     // by canonical_port()
  std::map<std::string, Port> channels;  // port channels, for their addresses, MTU and VLANs
  std::string default_dscp_map;
  std::map<std::string, NumberMap> dscp_maps;   // DSCP to traffic class
  std::map<std::string, NumberMap> queue_maps;  // traffic class to queue
  std::map<std::string, NumberMap> group_maps;  // traffic class to priority group
  std::map<std::string, WredProfile> wred_profiles;
  std::map<std::string, BufferProfile> buffer_profiles;
  std::map<int, std::vector<Address>> gateways;  // by VLAN
  std::optional<bool> ar_saved;                  // `ar enable`; null if the file format cannot show it
  std::optional<bool> ar_running;                // from `show ar config`
  std::optional<bool> doroce_running;            // from `show doroce status`
  std::optional<std::uint32_t> asn;
  std::optional<std::uint32_t> router_id;
  std::vector<BgpNeighbor> neighbors;
  bool bgp_shut_down = false;
  std::set<int> shut_vlans;
  Subjects unread;                               // as in Port, for commands outside an interface
  std::map<Subjects, SourceLine> unknown_lines;  // the first unknown command of each kind
  std::set<Conflict> conflicts;
};

inline const std::string& dscp_map_of(const SwitchConfig& config, const Port& port) {
  return port.dscp_map.empty() ? config.default_dscp_map : port.dscp_map;
}

// One end of a cable, or the place of a fault.
struct End {
  std::string device;  // a switch or a server
  std::string port;    // as written in the file, until build_wiring() changes it to the key in SwitchConfig::ports
  auto operator<=>(const End&) const = default;
};

enum class Source {
  plan,           // the intended cabling
  lldp,           // the actual cabling
  configuration,  // a switch's own list of its neighbours, or two ends of a /31
};

struct Cable {
  End one;
  End other;
  Source source = Source::plan;
  std::string_view file;
  std::uint64_t line = 0;
  std::optional<double> gbps;
  std::string optics;  // in capitals, as in "QSFP112 DR4"
  std::optional<double> metres;
  std::optional<Address> host_address;  // the address of the server's end, if the plan gives it
  std::string other_name;               // LLDP only: the far port's real name, when `other` has its alias
  bool unclear_length = false;          // the plan's length is unreadable or ambiguous
};

// Which of the files read so far belong to which switch. Only merge.cpp uses it.
struct FileIndex {
  struct SwitchFiles {
    std::string key;                                  // the switch's key in Fabric::switches
    bool has_hostname = false;                        // the name comes from a file's contents, not from its path
    bool from_commands = false;                       // some of the files are CLI or FRR commands
    std::map<std::string, std::string> full_configs;  // the file with the full configuration, by style
    std::vector<std::size_t> cables;                  // its neighbour table, as indexes into Fabric::cables
  };
  std::map<std::string, SwitchFiles> by_name;           // by the switch's name in lower case
  std::map<std::string, std::string> hostname_by_path;  // by folder + "/" + device_of_file()
};

// A configuration of a switch system that no reader understands.
struct ForeignFile {
  std::string_view path;
  std::string_view system;
  std::string_view remedy;
};

// It refers to the inputs' paths, which must outlive it.
struct Fabric {
  std::map<std::string, SwitchConfig> switches;
  std::vector<Cable> cables;
  std::map<std::string, bool> lldp_devices;   // devices whose LLDP output was read; true for a switch
  std::set<End> nameless_neighbours;          // ports whose LLDP neighbour gives no name
  std::vector<fabricgate::NicSettings> nics;  // from doctor's result
  std::vector<ForeignFile> foreign_files;
  FileIndex file_index;
  Budget budget;
};

// The checks copy names many times, so their total length is limited too. Throws OverLimit.
void check_total_name_length(const Fabric& fabric);

// A full configuration that lacks a QoS section has that feature off, if other switches' full configurations have the
// section. This adds the section to its `tables`, so that the switch is checked.
void infer_missing_sections(Fabric& fabric);

// "ethernet 1", "Eth1" and "Ethernet1" all become "Ethernet1", and "ethernet 1/2" becomes "Ethernet1/2". Other names
// are unchanged.
std::string canonical_port(std::string_view name);
// Reads "10.0.0.1/31" or "10.0.0.1". Null for anything else, including IPv6.
std::optional<Address> parse_address(std::string_view text);
std::string format_ip(std::uint32_t ip);

}  // namespace switch_audit
