#include "node/facts/counters.hpp"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cctype>
#include <cstring>

#include "fabricgate/text.hpp"

namespace fabricgate::node {
namespace {

using Patterns = std::vector<std::string>;

// Reading a counter may take a call to the NIC's firmware, so its name is checked first.
bool is_wanted(const Patterns& wanted, std::string_view name) {
  return std::ranges::any_of(wanted, [&](const std::string& pattern) { return matches(pattern, name); });
}

// Pause frames and the packets that the port discards are counted only on the network interface, so read them as
// `ethtool -S` does.
void add_interface_counters(const std::string& interface, const Patterns& wanted,
                            std::map<std::string, std::uint64_t>& values) {
  const int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (control < 0) return;
  const auto ask = [&](void* request) {
    ifreq envelope{};
    interface.copy(envelope.ifr_name, IFNAMSIZ - 1);
    envelope.ifr_data = static_cast<char*>(request);
    return ioctl(control, SIOCETHTOOL, &envelope) == 0;
  };
  ethtool_drvinfo driver{.cmd = ETHTOOL_GDRVINFO};
  if (ask(&driver) && driver.n_stats != 0) {
    // The kernel ignores the buffer's size, and the number of counters can grow between calls, so leave spare room.
    // Each of the two buffers starts with its ethtool header.
    const std::size_t room = 2 * driver.n_stats + 1024;
    std::vector<std::uint32_t> names(room * ETH_GSTRING_LEN / 4);
    std::vector<std::uint64_t> figures(room);
    names[0] = ETHTOOL_GSTRINGS;
    names[1] = ETH_SS_STATS;
    const std::uint32_t command = ETHTOOL_GSTATS;
    std::memcpy(figures.data(), &command, sizeof(command));
    const std::size_t count = ask(names.data()) && ask(figures.data()) ? std::min(names[2], driver.n_stats) : 0;
    for (std::size_t index = 0; index < count; ++index) {
      const char* start = reinterpret_cast<const char*>(&names[3]) + index * ETH_GSTRING_LEN;
      const std::string name(start, strnlen(start, ETH_GSTRING_LEN));
      // Keep only the per-priority and physical-port counters. The others are thousands of per-queue counters, and some
      // have the same name as an RDMA counter.
      if ((contains(name, "_pri") || name.ends_with("_phy")) && is_wanted(wanted, name))
        values.try_emplace(name, figures[index + 1]);
    }
  }
  close(control);
}

PortCounters read_interface(const std::string& name, const TreePath& folder, const Patterns& wanted) {
  PortCounters port{.device = name, .port = 0, .state = (folder / "operstate").text()};
  for (char& letter : port.state) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const auto read = [&](const TreePath& group, const char* counter) {
    if (!is_wanted(wanted, counter)) return;
    if (const auto value = to_number<std::uint64_t>((group / counter).text())) port.values[counter] = *value;
  };
  read(folder, "carrier_down_count");
  const TreePath statistics = folder / "statistics";
  for (const char* counter : {"tx_bytes", "rx_errors", "tx_errors", "rx_dropped", "tx_dropped", "rx_crc_errors"})
    read(statistics, counter);
  return port;
}

}  // namespace

std::vector<PortCounters> read_port_counters(const TreePath& top, bool captured, const Patterns& wanted) {
  std::vector<PortCounters> ports;
  const TreePath devices = top / "sys/class/infiniband";
  for (const std::string& device : devices.children()) {
    for (const std::string& number : (devices / device / "ports").children()) {
      const TreePath folder = devices / device / "ports" / number;
      const std::string state = (folder / "state").text();
      PortCounters& port = ports.emplace_back(PortCounters{
          .device = device, .port = to_number<int>(number).value_or(1), .state = state.substr(state.rfind(' ') + 1)});
      for (const TreePath& group : {folder / "counters", folder / "hw_counters"}) {
        for (const std::string& name : group.children()) {
          if (!is_wanted(wanted, name)) continue;
          if (const auto value = to_number<std::uint64_t>((group / name).text()))
            (name == "lifespan" ? port.cache_ms : port.values[name]) = *value;
        }
      }
      const TreePath interfaces = devices / device / "device/net";
      for (const std::string& interface : interfaces.children()) {
        if (!captured && (interfaces / interface / "dev_port").integer() == port.port - 1)
          add_interface_counters(interface, wanted, port.values);
      }
    }
  }
  const TreePath interfaces = top / "sys/class/net";
  for (const std::string& name : interfaces.children()) {
    // Only folders are interfaces: the bonding driver keeps a file, bonding_masters, here too.
    if (const TreePath folder = interfaces / name; name != "lo" && folder.is_folder())
      ports.push_back(read_interface(name, folder, wanted));
  }
  return ports;
}

}  // namespace fabricgate::node
