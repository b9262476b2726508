#include "limits.hpp"

namespace switch_audit {
namespace {

struct ItemLimit {
  std::size_t most;
  const char* noun;
};

// In the order of `Item`. Together they keep an audit under 1 GiB of memory.
constexpr auto item_limits = std::to_array<ItemLimit>({
    {20'000, "switch configurations and LLDP tables"},
    {200'000, "ports"},
    {300'000, "cables and LLDP neighbours"},
    {100'000, "NICs"},
    {200'000, "BGP neighbours"},
    {200'000, "addresses"},
    {50'000, "QoS maps and profiles"},
    {2'000'000, "queue, buffer, map, VLAN and NIC settings"},
    {10'000'000, "commands and table entries applied to a port"},
});

}  // namespace

void check_limit(std::size_t amount, std::size_t limit, std::string_view what, std::string_view unit) {
  if (amount > limit)
    throw OverLimit("has " + std::string(what) + " than the limit of " + std::to_string(limit) + std::string(unit));
}

void check_name(std::string_view name) {
  check_limit(name.size(), longest_name, "a name longer", " bytes");
}

std::string kept_name(std::string_view name) {
  check_name(name);
  return std::string(name);
}

void Budget::spend(Item item, std::size_t count) {
  const auto index = static_cast<std::size_t>(item);
  const auto& [most, noun] = item_limits.at(index);
  spent_.at(index) += count;
  if (spent_.at(index) > most)
    throw OverLimit("takes the audit past its limit of " + std::to_string(most) + " " + noun + " in all files");
}

}  // namespace switch_audit
