// The choice of a RoCE port's GID. Its index differs between machines, containers and even ports.
#pragma once

#include <arpa/inet.h>

#include <cstdlib>

#include "fabricgate/interfaces.hpp"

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

// `index` is a value of NCCL_IB_GID_INDEX. Null if the port has no such entry.
inline const Gid* find_gid(const RdmaPort& port, const std::string& index) {
  if (!port.gids || index.empty()) return nullptr;
  // NCCL also parses numbers with strtoll in base 0.
  const auto found = std::ranges::find(*port.gids, std::strtoll(index.c_str(), nullptr, 0), &Gid::index);
  return found == port.gids->end() ? nullptr : &*found;
}

// The GID entry that the site's NCCL_IB_GID_INDEX selects, or else the best entry. On some kernels a pod also sees the
// host's entries but cannot use them, so prefer entries whose interface this process can see.
inline const Gid* choose_gid(const NodeFacts& node, const RdmaPort& port) {
  if (const Gid* named = find_gid(port, value_of(site_env(node), "NCCL_IB_GID_INDEX"))) return named;
  if (!port.gids) return nullptr;
  RdmaPort visible{.gids = port.gids};
  std::erase_if(*visible.gids, [&](const Gid& gid) { return find_interface(node, gid.interface) == nullptr; });
  const Gid* best = choose_gid(visible);
  return best != nullptr ? find_gid(port, std::to_string(best->index)) : choose_gid(port);
}

// The GID as an IP address in its usual short form. Empty for a link-local entry.
inline std::string ip_address(const Gid& gid) {
  constexpr std::size_t ipv4_offset = 12;
  std::array<unsigned char, sizeof(in6_addr)> bytes{};
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (is_link_local(gid) || inet_pton(AF_INET6, gid.address.c_str(), bytes.data()) != 1) return {};
  const bool ipv4 = is_ipv4(gid);
  inet_ntop(ipv4 ? AF_INET : AF_INET6, bytes.data() + (ipv4 ? ipv4_offset : 0), text.data(), text.size());
  return text.data();
}

}  // namespace fabricgate::rdma
