// Parses NCCL_IB_HCA and NCCL_SOCKET_IFNAME as NCCL does: an optional ^, then an optional =, then NAME[:PORT] entries.
// Names are prefixes unless there is an =, are case-sensitive and keep their spaces. An empty list matches everything.
#pragma once

#include "fabricgate/text.hpp"

namespace fabricgate {

// NCCL reads at most this many entries of NCCL_IB_HCA, and uses at most this many ports.
inline constexpr std::size_t most_nccl_ports = 32;

// If `port` is null, port numbers in the list are ignored.
inline bool nccl_list_selects(std::string_view list, std::string_view device, std::optional<int> port = {}) {
  const bool excludes = list.starts_with('^');
  if (excludes) list.remove_prefix(1);
  const bool exact = list.starts_with('=');
  if (exact) list.remove_prefix(1);
  std::size_t entries = 0;
  while (!list.empty() && entries < most_nccl_ports) {
    const std::string_view entry = list.substr(0, list.find(','));
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
    const std::string_view name = entry.substr(0, entry.find(':'));
    if (name.empty()) continue;
    ++entries;
    const std::string_view fields = entry.substr(std::min(name.size() + 1, entry.size()));
    const std::string_view number = trim(fields.substr(0, fields.find(':')));
    const bool named = exact ? device == name : device.starts_with(name);
    if (named && (!port || number.empty() || to_number<int>(number) == port)) return !excludes;
  }
  return (entries == 0) != excludes;
}

}  // namespace fabricgate
