#include "node/facts/port_speeds.hpp"

#include <infiniband/verbs.h>

#include <memory>

#include "base/error.hpp"
#include "base/library.hpp"

namespace fabricgate::node {

std::map<std::string, double> query_port_speeds() try {
  constexpr double units_per_gbps = 10;
  // Declared by hand, because our libibverbs headers may be too old to have ibv_query_port_speed.
  int (*query_speed)(ibv_context*, std::uint32_t, std::uint64_t*) = nullptr;
  decltype(&ibv_get_device_list) get_list = nullptr;
  decltype(&ibv_free_device_list) free_list = nullptr;
  decltype(&ibv_get_device_name) get_name = nullptr;
  decltype(&ibv_open_device) open_device = nullptr;
  decltype(&ibv_close_device) close_device = nullptr;
  decltype(&ibv_query_device) query_device = nullptr;
  const Library library("libibverbs.so.1");
  library.bind(query_speed, "ibv_query_port_speed");
  library.bind(get_list, "ibv_get_device_list");
  library.bind(free_list, "ibv_free_device_list");
  library.bind(get_name, "ibv_get_device_name");
  library.bind(open_device, "ibv_open_device");
  library.bind(close_device, "ibv_close_device");
  library.bind(query_device, "ibv_query_device");

  std::map<std::string, double> speeds;
  int count = 0;
  const std::unique_ptr<ibv_device*, decltype(free_list)> devices(get_list(&count), free_list);
  for (int index = 0; devices != nullptr && index < count; ++index) {
    ibv_device* device = devices.get()[index];
    const std::unique_ptr<ibv_context, decltype(close_device)> context(open_device(device), close_device);
    ibv_device_attr attributes{};
    if (context == nullptr || query_device(context.get(), &attributes) != 0) continue;
    for (std::uint32_t port = 1; port <= attributes.phys_port_cnt; ++port) {
      std::uint64_t speed = 0;
      if (query_speed(context.get(), port, &speed) != 0 || speed == 0) continue;
      speeds[std::string(get_name(device)) + ":" + std::to_string(port)] = static_cast<double>(speed) / units_per_gbps;
    }
  }
  return speeds;
} catch (const Error&) {
  return {};
}

}  // namespace fabricgate::node
