#pragma once

#include <array>
#include <cstdint>

#include "nccl/distance.hpp"
#include "nccl/settings.hpp"

namespace standin {

enum class Protocol : std::uint8_t { socket, verbs, libfabric };

// What a rank tells the others about itself. It lives in shared memory, so it holds no pointer.
struct Member {
  std::uint64_t host = 0;
  std::uint64_t bus_id = 0;
  int device = 0;
  bool has_nvlink = false;
  bool has_nvlink_fabric = false;
  bool has_multicast = false;
  bool needs_ring = false;
  bool is_throttled = false;
  bool lacks_rail_routes = false;
  bool drops_between_rails = false;

  std::uint64_t network = 0;  // a hash of the network's name
  Protocol protocol = Protocol::socket;
  std::size_t nics = 0;
  std::array<Distance, max_devices> distances{};  // from the rank's GPU to each NIC

  // `nic` wraps around, because an injected fault can leave this rank with fewer NICs than the others on its host.
  Distance distance_to(std::size_t nic) const { return distances[nic % nics]; }
};

}  // namespace standin
