// Parsing helpers that the readers share.
#pragma once

#include "../model/fabric.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {

using Words = std::vector<std::string>;

inline constexpr int last_vlan = 4094;

inline bool has_any(const Words& words, std::initializer_list<std::string_view> wanted) {
  return std::ranges::any_of(wanted, [&](std::string_view word) { return fabricgate::has(words, word); });
}

inline std::optional<int> number_up_to(std::string_view text, int most) {
  const auto number = fabricgate::to_number<int>(text);
  return number && *number >= 0 && *number <= most ? number : std::nullopt;
}

// Reads "3", "3-4" or "0,3-4". Null if a range is reversed, or a member is too large or not a number.
template <std::size_t Size>
std::optional<std::bitset<Size>> parse_set(std::string_view text) {
  std::bitset<Size> set;
  for (const std::string& part : fabricgate::split(text, ", ")) {
    const std::size_t dash = part.find('-');
    const auto first = fabricgate::to_number<std::size_t>(part.substr(0, dash));
    const auto last = dash == std::string::npos ? first : fabricgate::to_number<std::size_t>(part.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= Size) return std::nullopt;
    for (std::size_t member = *first; member <= *last; ++member) set.set(member);
  }
  return set;
}

// Gives `value` to each key in the set.
template <class Value, std::size_t Size>
void assign(std::map<int, Value>& map, const std::bitset<Size>& keys, const Value& value) {
  for (std::size_t key = 0; key < Size; ++key) {
    if (keys[key]) map[static_cast<int>(key)] = value;
  }
}

inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// Reads "65100", or "1.10" in asdot notation.
inline std::optional<std::uint32_t> parse_asn(std::string_view text) {
  const std::size_t dot = text.find('.');
  if (dot == std::string_view::npos) return fabricgate::to_number<std::uint32_t>(text);
  const auto high = fabricgate::to_number<std::uint16_t>(text.substr(0, dot));
  const auto low = fabricgate::to_number<std::uint16_t>(text.substr(dot + 1));
  if (!high || !low) return std::nullopt;
  return std::uint32_t{*high} << 16U | *low;
}

inline Peering parse_peering(std::string_view text) {
  if (fabricgate::matches("internal", text)) return Peering::internal;
  if (fabricgate::matches("auto", text)) return Peering::automatic;
  return fabricgate::matches("external", text) ? Peering::external : Peering::unstated;
}

// If a switch uses the same `local-as` for every neighbour, the rest of the fabric sees that as its AS.
inline void adopt_local_as(SwitchConfig& config) {
  if (config.neighbors.empty()) return;
  const auto shown = config.neighbors.front().local_as;
  if (!shown || !std::ranges::all_of(config.neighbors, [&](const auto& each) { return each.local_as == shown; }))
    return;
  config.asn = shown;
  for (BgpNeighbor& neighbor : config.neighbors) neighbor.local_as.reset();
}

inline std::optional<std::uint32_t> parse_ip(std::string_view text) {
  const auto address = fabricgate::contains(text, "/") ? std::nullopt : parse_address(text);
  return address ? std::optional(address->ip) : std::nullopt;
}

inline bool is_host_name(std::string_view text) {
  return !text.empty() && text.size() <= 253 && std::ranges::all_of(text, [](char given) {
    const char letter = fabricgate::lower(given);
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '-' || letter == '_' ||
           letter == '.';
  });
}

// A switch that was never named has one of these names.
inline bool is_default_name(std::string_view name) {
  return name.empty() || fabricgate::matches("sonic", name) || fabricgate::matches("localhost", name) ||
         fabricgate::matches("frr", name);
}

inline void add_once(std::vector<Address>& addresses, const Address& address) {
  constexpr std::size_t most_addresses = 256;
  if (!fabricgate::has(addresses, address)) addresses.push_back(address);
  check_limit(addresses.size(), most_addresses, "more addresses on one interface");
}

}  // namespace switch_audit
