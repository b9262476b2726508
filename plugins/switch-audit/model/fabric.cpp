#include "fabric.hpp"

#include <arpa/inet.h>

#include "fabricgate/text.hpp"
#include "port_names.hpp"

namespace switch_audit {

using namespace fabricgate;

void check_total_name_length(const Fabric& fabric) {
  constexpr std::size_t most_bytes = 32U << 20U;
  std::size_t bytes = 0;
  const auto count = [&](const auto&... names) { bytes += (names.size() + ...); };
  for (const auto& [device, config] : fabric.switches) {
    for (const auto* ports : {&config.ports, &config.channels}) {
      for (const auto& [name, port] : *ports) {
        count(device, name, port.alias, port.channel, port.dscp_map, port.queue_map, port.group_map);
        for (const auto& [queue, profile] : port.wred) count(profile);
        for (const auto& [group, profile] : port.buffers) count(profile);
      }
    }
  }
  for (const Cable& cable : fabric.cables)
    count(cable.one.device, cable.one.port, cable.other.device, cable.other.port, cable.other_name, cable.optics);
  for (const NicSettings& nic : fabric.nics) {
    count(nic.node, nic.device, nic.interface, nic.address);
    for (const auto& [name, value] : nic.settings) count(name, value);
  }
  check_limit(bytes, most_bytes, "names that together are longer", " bytes");
}

void infer_missing_sections(Fabric& fabric) {
  std::set<Table> usual;
  for (const auto& [name, config] : fabric.switches)
    usual.insert(config.in_full_config.begin(), config.in_full_config.end());
  for (auto& [name, config] : fabric.switches) {
    for (const Table section : config.could_show) {
      if (usual.contains(section)) config.tables.insert(section);
    }
  }
}

std::string canonical_port(std::string_view name) {
  name = trim(name);
  const std::size_t digit = name.find_first_of("0123456789");
  if (digit == std::string_view::npos || name.find_first_not_of("0123456789/", digit) != std::string_view::npos)
    return std::string(name);
  const std::string word = lower(trim(name.substr(0, digit)));
  if (word != "ethernet" && word != "eth" && word != "et") return std::string(name);
  return "Ethernet" + std::string(name.substr(digit));
}

std::optional<Address> parse_address(std::string_view text) {
  text = trim(text);
  Address address;
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    const auto length = to_number<std::uint8_t>(text.substr(slash + 1));
    if (!length || *length > 32) return std::nullopt;
    address.length = *length;
    text = text.substr(0, slash);
  }
  // Spreadsheets pad addresses so that they sort (10.001.002.003), and inet_pton refuses leading zeros.
  std::string unpadded;
  for (const char letter : text) {
    if (is_decimal(letter) && (unpadded == "0" || unpadded.ends_with(".0"))) unpadded.pop_back();
    unpadded += letter;
  }
  in_addr parsed{};
  if (inet_pton(AF_INET, unpadded.c_str(), &parsed) != 1) return std::nullopt;
  address.ip = ntohl(parsed.s_addr);
  return address;
}

std::string format_ip(std::uint32_t ip) {
  std::string text = std::to_string(ip >> 24U);
  for (const unsigned shift : {16U, 8U, 0U}) text += "." + std::to_string(ip >> shift & 255U);
  return text;
}

}  // namespace switch_audit
