// What `watch` and `preflight` add to a result. The field names are public JSON: never rename or remove one.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate::inline model {

// One of a module's sensors, with the module's own limits.
struct CableSensor {
  std::string name;  // as in "rx_power"
  std::string unit;
  std::vector<double> values;  // one for each lane that is in use, or one for the whole module
  std::optional<double> low;
  std::optional<double> high;
  FABRICGATE_FIELDS(name, unit, values, low, high)
};

// What mlxlink says of a cable and its signal. The error figures count from when they were last cleared.
struct CableStatus {
  std::string serial;
  std::string vendor;
  std::string part;
  std::string advice;  // the firmware's, if it sees a problem
  std::optional<double> minutes_since_clear;
  std::map<std::string, double> ber;  // "raw", "effective" and "symbol"
  std::optional<double> effective_errors;
  std::map<std::string, double> fec_bins;  // the number of codewords, by the fewest errors that the bin counts
  std::vector<CableSensor> sensors;
  FABRICGATE_FIELDS(serial, vendor, part, advice, minutes_since_clear, ber, effective_errors, fec_bins, sensors)
};

// A port of a compute NIC, or an interface that carries its traffic, such as the member of a bond.
struct LinkStatus {
  std::string name;
  int port = 1;     // 0 for an interface with no RDMA port of its own
  std::string nic;  // the compute NIC that it belongs to
  std::string interface;
  std::string pci;  // the physical function, where that is visible
  bool up = false;
  std::optional<double> rate_gbps;
  std::optional<int> pcie_width;
  std::map<std::string, std::uint64_t> risen;   // how far each counter rose since the last reading
  std::map<std::string, std::uint64_t> totals;  // the events of each kind, such as "flap", since the watch began
  std::vector<std::string> saturated;           // the counters that have stopped at their maximum
  std::optional<CableStatus> cable;
  FABRICGATE_FIELDS(name, port, nic, interface, pci, up, rate_gbps, pcie_width, risen, totals, saturated, cable)

  std::string label() const { return port > 1 ? name + ":" + std::to_string(port) : name; }
};

struct LinkHealth {
  std::string node;
  std::optional<std::string> fabric;
  std::optional<double> compared_seconds;  // the age of the reading that this one was compared with, if any
  std::vector<LinkStatus> links;
  FABRICGATE_FIELDS(node, fabric, compared_seconds, links)
};

}  // namespace fabricgate::inline model
