// The choice of a RoCE port's GID. Its index differs between machines, containers and even ports.
#pragma once

#include <charconv>

#include "fabricgate/facts.hpp"

namespace fabricgate::rdma {

inline constexpr std::string_view ipv4_gid_prefix = "0000:0000:0000:0000:0000:ffff:";

inline bool is_ipv4(const Gid& gid) {
  return gid.address.size() == 39 && gid.address.starts_with(ipv4_gid_prefix);
}

inline bool is_link_local(const Gid& gid) {
  return gid.address.starts_with("fe80:");
}

// The first RoCE v2 entry that is IPv4, else routable IPv6, else link-local. Null if there is none.
inline const Gid* choose_gid(const RdmaPort& port) {
  if (!port.gids) return nullptr;
  const auto preference = [](const Gid& gid) { return is_ipv4(gid) ? 2 : is_link_local(gid) ? 0 : 1; };
  const Gid* best = nullptr;
  for (const Gid& gid : *port.gids) {
    if (gid.type == "RoCE v2" && (best == nullptr || preference(gid) > preference(*best))) best = &gid;
  }
  return best;
}

// Empty for a link-local entry.
inline std::string ip_address(const Gid& gid) {
  if (!is_ipv4(gid)) return is_link_local(gid) ? std::string() : gid.address;
  std::string address;
  for (const std::size_t offset : {0U, 2U, 5U, 7U}) {
    const char* digits = gid.address.data() + ipv4_gid_prefix.size() + offset;
    int byte = 0;
    std::from_chars(digits, digits + 2, byte, 16);
    address += (address.empty() ? "" : ".") + std::to_string(byte);
  }
  return address;
}

}  // namespace fabricgate::rdma
