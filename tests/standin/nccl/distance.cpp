#include "nccl/distance.hpp"

#include <algorithm>
#include <array>

#include "fabricgate/text.hpp"
#include "nccl/settings.hpp"
#include "staging.hpp"

namespace standin {
namespace {

namespace fs = std::filesystem;

bool is_pci_function(const fs::path& folder) {
  const std::string name = folder.filename();
  return std::ranges::count(name, ':') == 2 && fabricgate::contains(name, ".");
}

// Returns the PCIe switches above a device, nearest first. A switch is a downstream port under an upstream port, so a
// root port alone does not count.
std::vector<fs::path> switches_above(fs::path device) {
  std::vector<fs::path> switches;
  while (is_pci_function(device = device.parent_path().parent_path())) switches.push_back(device);
  return switches;
}

}  // namespace

Distance distance_between(const std::string& gpu_address, const std::string& rdma_device) {
  std::error_code absent;
  const fs::path gpu = fs::canonical(staged("sys/bus/pci/devices") / gpu_address, absent);
  const fs::path nic = fs::canonical(staged("sys/class/infiniband") / rdma_device / "device", absent);
  if (!is_pci_function(gpu) || !is_pci_function(nic)) return Distance::pix;
  const auto above_gpu = switches_above(gpu);
  const auto above_nic = switches_above(nic);
  if (std::ranges::find_first_of(above_gpu, above_nic) != above_gpu.end()) {
    return above_gpu.front() == above_nic.front() ? Distance::pix : Distance::pxb;
  }
  if (first_line(gpu / "numa_node") != first_line(nic / "numa_node")) return Distance::sys;
  return has_c2c() && setting("NCCL_NET_GDR_C2C") != "0" ? Distance::c2c : Distance::phb;
}

// As in NCCL, level names are case-sensitive, an unknown name is ignored, and a number is an index into the list below.
Distance gdr_level() {
  constexpr std::array names = {"LOC", "PIX", "PXB", "PHB", "SYS"};
  constexpr std::array levels = {Distance::loc, Distance::pix, Distance::pxb, Distance::phb, Distance::sys};
  const std::string asked = setting("NCCL_NET_GDR_LEVEL");
  if (const auto index = fabricgate::to_number<std::size_t>(asked)) return levels[std::min(*index, levels.size() - 1)];
  const auto* const named = std::ranges::find(names, asked);
  return named == names.end() ? Distance::pxb : levels[named - names.begin()];
}

bool has_c2c() {
  return first_line(staged("proc/sys/kernel/arch")) == "aarch64";
}

}  // namespace standin
