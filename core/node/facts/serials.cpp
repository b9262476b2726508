#include "node/facts/serials.hpp"

#include <array>
#include <chrono>
#include <set>

#include "fabricgate/pci.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node {
namespace {

// Returns the serial number without its padding. Empty for a placeholder, which would send a supplier astray.
std::string real_serial(std::string_view field) {
  constexpr std::size_t longest = 80;
  constexpr std::array placeholders{"*o.e.m*", "*serial*",  "default*",    "not *",    "none",       "n/a",
                                    "na",      "unknown",   "empty",       "invalid",  "oem",        "tbd",
                                    "to be *", "123456789", "0123456789*", "12345678", "1234567890*"};
  const std::string_view serial = trim(field.substr(0, field.find('\0')));
  const bool is_text = std::ranges::all_of(serial, [](char letter) { return letter >= ' ' && letter <= '~'; });
  const bool is_filler = serial.find_first_not_of("0FfXx.-_ ") == std::string_view::npos;
  const bool is_placeholder =
      std::ranges::any_of(placeholders, [&](const char* pattern) { return matches(pattern, serial); });
  return !is_text || is_filler || is_placeholder || serial.size() > longest ? "" : std::string(serial);
}

std::size_t byte_at(std::string_view data, std::size_t index) {
  return static_cast<unsigned char>(data[index]);
}

// VPD is a list of resources, each with a tag and a 16-bit length. The read-only resource is a list of fields, each
// with a two-letter keyword and an 8-bit length.
std::string serial_in_vpd(std::string_view vpd) {
  constexpr std::size_t header = 3;
  constexpr std::size_t large_resource = 0x80;
  constexpr std::size_t read_only_tag = 0x90;
  std::string_view fields;
  while (fields.empty() && vpd.size() >= header && byte_at(vpd, 0) >= large_resource) {
    const std::string_view body = vpd.substr(header, byte_at(vpd, 1) | byte_at(vpd, 2) << 8U);
    if (byte_at(vpd, 0) == read_only_tag) fields = body;
    vpd.remove_prefix(header + body.size());
  }
  while (fields.size() >= header && fields.size() >= header + byte_at(fields, 2)) {
    if (fields.starts_with("SN")) return real_serial(fields.substr(header, byte_at(fields, 2)));
    fields.remove_prefix(header + byte_at(fields, 2));
  }
  return {};
}

// The cards that a job may use. A virtual function has no VPD, so its physical function stands for it.
std::set<std::string> cards_of_nics(const NodeFacts& facts) {
  std::set<std::string> cards;
  const auto add = [&](const std::string& address) {
    if (const PciDevice* function = pci::find(facts, address))
      cards.insert(pci::card_of(function->physical_function.empty() ? address : function->physical_function));
  };
  for (const RdmaPort& port : facts.ports) add(port.pci);
  for (const NetInterface& interface : facts.interfaces) {
    if (interface.up) add(interface.pci);
  }
  return cards;
}

}  // namespace

std::string read_node_serial(const TreePath& top) {
  for (const char* file : {"product_serial", "chassis_serial", "board_serial"}) {
    if (std::string serial = real_serial((top / "sys/class/dmi/id" / file).text()); !serial.empty()) return serial;
  }
  return {};
}

void read_vital_product_data(const PciFolders& folders, NodeFacts& facts) {
  using Clock = std::chrono::steady_clock;
  // A card hands over its VPD four bytes at a time. So read each card once, and give up on serial numbers after this.
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(3);
  std::set<std::string> unread = cards_of_nics(facts);
  std::map<std::string, std::string> serials_by_card;
  for (PciDevice& device : facts.pci) {
    const std::string card = pci::card_of(device.address);
    const bool for_serial = unread.erase(card) != 0 && (facts.captured || Clock::now() < deadline);
    // The mark SW_MNG shows that a function is used to manage switches. The functions of one card may differ in it.
    const bool for_mark = device.vendor == pci::mellanox && pci::kind_of(device) == pci::infiniband;
    if (for_serial || for_mark) {
      const std::string vpd = (folders.at(device.address) / "vpd").content().value_or("");
      device.manages_switches = for_mark && contains(vpd, "SW_MNG");
      serials_by_card.try_emplace(card, serial_in_vpd(vpd));
    }
    if (const auto known = serials_by_card.find(card); known != serials_by_card.end()) device.serial = known->second;
  }
}

}  // namespace fabricgate::node
