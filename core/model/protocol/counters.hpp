#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "fabricgate/fields.hpp"

namespace fabricgate::inline model {

// One reading of the counters of an RDMA port. A network interface is reported as port 0.
struct PortCounters {
  std::string device;
  int port = 1;
  std::string state;
  std::uint64_t cache_ms = 0;  // the driver caches the values for up to this long
  std::map<std::string, std::uint64_t> values;
  FABRICGATE_FIELDS(device, port, state, cache_ms, values)
};

}  // namespace fabricgate::inline model
