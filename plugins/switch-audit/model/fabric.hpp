// What the saved files say of a fabric, whatever their style. What they do not say is null or empty.
// Only values that were understood are kept, never a line's text, so that no password can reach a report.
#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fabricgate/detection.hpp"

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
  bool ecn = false;                          // it marks green packets, and does not drop them
  std::map<std::string, Threshold> colours;  // by "green", "yellow" and "red"; only those that are in use
  bool unknown_units = false;                // a threshold is in cells, time or the like, and so was left out
};

struct BufferProfile {
  bool lossless = false;  // it has headroom, stated or computed
};

struct Port {
  std::string alias;  // another name for it, by which LLDP or a plan may know it
  std::optional<bool> admin_up;
  std::optional<int> mtu;
  std::optional<double> gbps;
  std::vector<Address> addresses;
  std::set<int> vlans;
  std::string channel;   // the port channel that it is a member of
  bool has_qos = false;  // it has its own entry in the QoS table, or a line of QoS
  Priorities pfc;
  bool has_pfc_key = false;  // its entry in the QoS table has a key about PFC, even an empty one
  std::string dscp_map;      // names in the switch's maps; empty for the switch's default
  std::string queue_map;
  std::string group_map;
  std::map<int, std::string> wred;     // by queue
  std::map<int, std::string> buffers;  // by priority group; a name that the switch's profiles lack is computed by it
  bool watchdog = false;
  Priorities watched;  // the queues that `pfcwd_sw_enable` gives the watchdog
};

enum class Peering { unstated, internal, external };

struct BgpNeighbor {
  std::optional<std::uint32_t> ip;  // null for a neighbour by interface, or by IPv6
  std::string interface;
  std::optional<std::uint32_t> remote_as;  // null for "external" and "internal"
  std::optional<std::uint32_t> local_ip;
  bool shut_down = false;
  Peering peering = Peering::unstated;
  std::optional<std::uint32_t> local_as;  // the AS that this session shows in place of the switch's
  std::optional<Address> range;           // it waits for any neighbour in this subnet
};

// The parts of a configuration that were there at all. A check of one that was not is "not checked".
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

// One switch, merged from all its files.
struct SwitchConfig {
  std::string name;
  std::vector<std::string> files;
  bool command_line = false;  // it has a file in the command-line style, where a setting that is absent is off
  std::string role;           // "leaf", "spine" or "superspine", if its configuration says
  std::set<Table> tables;
  std::map<std::string, Port> ports;     // by canonical_port()
  std::map<std::string, Port> channels;  // port channels, for their addresses, MTU and VLANs
  std::string default_dscp_map;
  std::map<std::string, NumberMap> dscp_maps;   // DSCP to traffic class
  std::map<std::string, NumberMap> queue_maps;  // traffic class to queue
  std::map<std::string, NumberMap> group_maps;  // traffic class to priority group
  std::map<std::string, WredProfile> wred_profiles;
  std::map<std::string, BufferProfile> buffer_profiles;
  std::map<int, std::vector<Address>> gateways;  // by VLAN
  std::optional<bool> ar_saved;                  // `ar enable`; null where the style cannot show it
  std::optional<bool> ar_running;                // from `show ar config`
  std::optional<bool> doroce_running;            // from `show doroce status`
  std::optional<std::uint32_t> asn;
  std::optional<std::uint32_t> router_id;
  std::vector<BgpNeighbor> neighbors;
  bool bgp_shut_down = false;
  std::set<int> shut_vlans;
};

struct End {
  std::string device;  // a switch or a server
  std::string port;    // as written, until link_up() makes a switch's port its key in SwitchConfig::ports
  auto operator<=>(const End&) const = default;
};

enum class Source {
  plan,           // what should be
  lldp,           // what is
  configuration,  // a switch's own list of its neighbours, or two ends of a /31
};

struct Cable {
  End one;
  End other;
  Source source = Source::plan;
  std::string file;
  std::uint64_t line = 0;
  std::optional<double> gbps;
  std::string optics;  // in capitals, as in "QSFP112 DR4"
  std::optional<double> metres;
  std::optional<Address> host_address;  // of the server's end, if the plan gives it
  std::string other_name;               // LLDP: the far port's own name, where `other` has its alias
  bool unclear_length = false;          // the plan gives a figure that cannot be read, or can be read in two ways
};

// How the files read so far were shared out among switches. Only merge.cpp uses it.
struct FileIndex {
  struct SwitchFiles {
    std::string key;                                  // in Fabric::switches
    bool has_hostname = false;                        // a file gives the name, and not just a file's path
    bool from_commands = false;                       // some of it is from command lines
    std::map<std::string, std::string> full_configs;  // by style, the file that holds its whole configuration
    std::vector<std::size_t> cables;                  // those of its own list of neighbours
  };
  std::map<std::string, SwitchFiles> by_name;  // by name, in lower case
  std::map<std::string, std::string>
      hostname_by_path;  // from a folder and device_of_file() to the name that was stated there
};

struct Fabric {
  std::map<std::string, SwitchConfig> switches;
  std::vector<Cable> cables;
  std::map<std::string, bool> lldp_devices;   // those whose own LLDP was read, and whether it is in a switch's style
  std::set<End> nameless_neighbours;          // ports whose LLDP neighbour gives no name
  std::vector<fabricgate::NicSettings> nics;  // from doctor's result
  FileIndex file_index;
};

// "ethernet 1", "Eth1" and "Ethernet1" are all "Ethernet1", and "ethernet 1/2" is "Ethernet1/2". Others stay as they
// are.
std::string canonical_port(std::string_view name);
// "10.0.0.1/31", or with no length. Null for anything else, IPv6 included.
std::optional<Address> parse_address(std::string_view text);
std::string format_ip(std::uint32_t ip);

}  // namespace switch_audit
