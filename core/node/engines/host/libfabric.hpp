// Loads the node's libfabric, and chooses a provider and NIC. An "offer" is one fi_info that fi_getinfo returned.
#pragma once

#include <rdma/fabric.h>

#include <memory>
#include <string>

#include "fabricgate/detection.hpp"

namespace fabricgate::node::host {

// The few functions that libfabric exports. The rest of its API is inline, and calls through each object's ops table.
struct Libfabric {
  decltype(&fi_version) version = nullptr;
  decltype(&fi_getinfo) getinfo = nullptr;
  decltype(&fi_dupinfo) dupinfo = nullptr;
  decltype(&fi_freeinfo) freeinfo = nullptr;
  decltype(&fi_fabric) fabric = nullptr;
  decltype(&fi_strerror) strerror = nullptr;
};

// Loads the library on the first call. Throws Error "library.missing".
const Libfabric& libfabric();
std::string libfabric_version();

struct FreeInfo {
  void operator()(fi_info* info) const { libfabric().freeinfo(info); }
};
using Info = std::unique_ptr<fi_info, FreeInfo>;
Info copy_of(const fi_info* info);

struct CloseObject {
  template <class Object>
  void operator()(Object* object) const {
    fi_close(&object->fid);
  }
};
template <class Object>
using Owned = std::unique_ptr<Object, CloseObject>;

// Prefers message endpoints, and falls back to reliable datagrams if the provider has none on this NIC.
// Throws Error "host.no-provider", "host.no-device" or "host.no-address".
Info find_offer(const std::string& provider, const Nic& nic);

// Returns the provider's name without its layers: "verbs" for "verbs;ofi_rxm".
std::string provider_of(const fi_info& info);
// Whether the kernel's sockets carry the data, so that the CPU copies every byte and each connection is an open file.
bool uses_sockets(const fi_info& info);
// The provider uses RDMA only from this message size up, and copies shorter messages on the CPU. 0 if it never does.
std::uint64_t efficient_message_bytes(const fi_info& info);
// Returns the device's name: "rdmap0s6" for the domain "rdmap0s6-rdm".
std::string device_of(const fi_info& info);

}  // namespace fabricgate::node::host
