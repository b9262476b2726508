#pragma once

#include <map>
#include <string>

namespace fabricgate::node {

// Each RDMA port's rate in Gb/s, by DEVICE:PORT. Unlike sysfs, the driver adds up the planes of a virtual function.
// Empty with a libibverbs or a driver that is too old to tell. Call it in a process of its own.
std::map<std::string, double> ask_port_speeds();

}  // namespace fabricgate::node
