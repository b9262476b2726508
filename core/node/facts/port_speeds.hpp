#pragma once

#include <map>
#include <string>

namespace fabricgate::node {

// Returns each RDMA port's rate in Gb/s, keyed by DEVICE:PORT. Unlike sysfs, the driver adds up the planes of a virtual
// function. Empty if libibverbs or the driver is too old to report rates. Call it in a separate process.
std::map<std::string, double> query_port_speeds();

}  // namespace fabricgate::node
