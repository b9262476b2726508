#include "node/facts/pci.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "fabricgate/pci.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node {
namespace {

constexpr std::uint32_t pci_bridge = 0x0604;

bool is_pci_address(std::string_view name) {
  return name.size() >= 12 && matches("*:*:*.*", name) &&
         name.find_first_not_of("0123456789abcdef:.") == std::string_view::npos;
}

bool is_root_complex(std::string_view name) {
  return matches("pci*:*", name);
}

// Finds PCI functions recursively. On Arm and Hyper-V, a root complex is several folders down, under a platform or ACPI
// device.
void search_devices(const TreePath& folder, int other_folders_left, PciFolders& found) {
  for (const std::string& name : folder.children()) {
    const bool on_bus = is_pci_address(name) || is_root_complex(name);
    if (!on_bus && (other_folders_left == 0 || name == "virtual" || name == "system")) continue;
    const TreePath child = folder / name;
    if (!child.is_folder() || !folder.link_name(name).empty()) continue;
    if (is_pci_address(name) && child / "vendor") found.emplace(name, child);
    search_devices(child, on_bus ? 0 : other_folders_left - 1, found);
  }
}

bool is_workstation_gpu(const PciDevice& device) {
  return device.vendor == pci::nvidia && pci::kind_of(device) == pci::vga;
}

// A function with no link of its own reports a width of 0 or 255.
std::optional<int> link_width(const TreePath& file) {
  const auto width = file.integer();
  return width > 0 && width <= 32 ? width : std::nullopt;
}

// Every read of config space is a slow bus access, so read only the capability list. Without root, these reads return
// no data, and the result is nullopt.
std::optional<bool> find_acs_redirection(int config) {
  constexpr std::uint32_t first_extended = 0x100;
  constexpr std::uint32_t acs_id = 0x000d;
  constexpr std::uint32_t request_or_completion_redirect = 0x000c;
  constexpr int most_capabilities = 480;
  const auto word_at = [config](std::uint32_t offset) -> std::optional<std::uint32_t> {
    std::array<std::uint8_t, 4> bytes{};
    if (pread(config, bytes.data(), bytes.size(), offset) != std::ssize(bytes)) return std::nullopt;
    return bytes[0] | bytes[1] << 8U | bytes[2] << 16U | std::uint32_t{bytes[3]} << 24U;
  };
  std::uint32_t offset = first_extended;
  for (int seen = 0; seen < most_capabilities; ++seen) {
    const auto header = word_at(offset);
    if (!header || *header == UINT32_MAX) return std::nullopt;
    if ((*header & 0xffffU) == acs_id) {
      const auto registers = word_at(offset + 4);
      return registers ? std::optional((*registers >> 16U & request_or_completion_redirect) != 0) : std::nullopt;
    }
    offset = *header >> 20U & ~3U;
    if (offset < first_extended) return false;
  }
  return std::nullopt;
}

std::optional<bool> acs_redirects(const TreePath& config) {
  if (std::error_code error; !config || !std::filesystem::is_regular_file(config.system_path(), error)) {
    return std::nullopt;
  }
  const int file = open(config.system_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  const std::optional<bool> redirects = find_acs_redirection(file);
  close(file);
  return redirects;
}

}  // namespace

PciFolders find_pci_folders(const TreePath& top, bool captured) {
  PciFolders found;
  const TreePath bus = top / "sys/bus/pci/devices";
  if (captured || !bus) search_devices(top / "sys/devices", 6, found);
  for (const std::string& name : bus.children()) {
    if (const TreePath folder = bus / name; folder && is_pci_address(name)) found.emplace(name, folder);
  }
  return found;
}

std::string pci_address_of(const TreePath& folder) {
  if (std::string slot = folder.uevent("PCI_SLOT_NAME"); !slot.empty()) return slot;
  const auto& path = folder.components();
  const auto nearest = std::find_if(path.rbegin(), path.rend(), is_pci_address);
  return nearest == path.rend() ? std::string() : *nearest;
}

PciDevice read_pci_device(const std::string& address, const TreePath& folder) {
  PciDevice device{.address = address,
                   .vendor = (folder / "vendor").hex(),
                   .device = (folder / "device").hex(),
                   .class_code = (folder / "class").hex(),
                   .driver = folder.link_name("driver"),
                   .physical_function = folder.link_name("physfn"),
                   .max_link_gts = (folder / "max_link_speed").quantity(),
                   .max_link_width = link_width(folder / "max_link_width"),
                   .link_gts = (folder / "current_link_speed").quantity(),
                   .link_width = link_width(folder / "current_link_width"),
                   .iommu = (folder / "iommu_group/type").text()};
  if (device.driver.empty()) device.driver = folder.uevent("DRIVER");
  if (device.physical_function.empty()) device.physical_function = (folder / "physfn").uevent("PCI_SLOT_NAME");
  for (const std::string& name : folder.components()) {
    if (name != address && (is_pci_address(name) || is_root_complex(name))) device.upstream.push_back(name);
  }
  if (const auto numa = (folder / "numa_node").integer(); numa >= 0) device.numa_node = numa;
  if (pci::kind_of(device) == pci_bridge) device.acs_redirects = acs_redirects(folder / "config");
  return device;
}

std::vector<std::string> find_gpus(const TreePath& top, const std::vector<PciDevice>& devices,
                                   const GpuVendors& vendors) {
  std::vector<std::string> gpus;
  for (const PciDevice& device : devices) {
    const auto makes_it = [&](const GpuVendor& vendor) { return vendors.counts(vendor) && vendor.makes(device); };
    if (std::ranges::any_of(vendors.known, makes_it)) gpus.push_back(device.address);
  }
  // If the node has data-centre GPUs, a VGA card is there only to drive a display, so it is not counted.
  if (!gpus.empty() || !vendors.counts(built_in_vendor())) return gpus;
  for (const PciDevice& device : devices) {
    if (is_workstation_gpu(device)) gpus.push_back(device.address);
  }
  if (!gpus.empty()) return gpus;
  for (const std::string& name : (top / "proc/driver/nvidia/gpus").children()) gpus.push_back(lower(name));
  if (!gpus.empty()) return gpus;
  const std::string_view prefix = "nvidia";
  for (const std::string& name : (top / "dev").children()) {
    if (name.starts_with(prefix) && to_number<unsigned>(name.substr(prefix.size()))) gpus.push_back(name);
  }
  return gpus;
}

}  // namespace fabricgate::node
