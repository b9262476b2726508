#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "fabricgate/fields.hpp"

namespace fabricgate::inline model {

// One RDMA port at one moment, or an interface, as port 0.
struct PortCounters {
  std::string device;
  int port = 1;
  std::string state;
  std::uint64_t cache_ms = 0;  // how old the driver lets a value be
  std::map<std::string, std::uint64_t> values;
  FABRICGATE_FIELDS(device, port, state, cache_ms, values)
};

}  // namespace fabricgate::inline model
