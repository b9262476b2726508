#include "staging.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>

#include "fabricgate/text.hpp"

namespace standin {

std::string env(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::filesystem::path staged(const std::filesystem::path& relative) {
  const std::string root = env(env("STANDIN_ROOT").empty() ? "FABRICGATE_STAGED_ROOT" : "STANDIN_ROOT");
  return std::filesystem::path(root.empty() ? "/dev/null" : root) / relative;
}

std::vector<std::string> sorted_entries(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string first_line(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

std::string host_name() {
  if (std::string name = env("FABRICGATE_STAGED_HOST"); !name.empty()) return name;
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

bool has_old_driver() {
  return fabricgate::has(fabricgate::split(env("STANDIN_OLD_DRIVER"), ","), host_name());
}

std::vector<std::string> gpu_addresses() {
  std::vector<std::string> addresses;
  const auto devices = staged("sys/bus/pci/devices");
  for (const std::string& address : sorted_entries(devices)) {
    if (first_line(devices / address / "vendor") == (is_rocm() ? "0x1002" : "0x10de") &&
        first_line(devices / address / "class").starts_with(is_rocm() ? "0x1200" : "0x0302")) {
      addresses.push_back(address);
    }
  }
  const std::size_t count = fabricgate::to_number<std::size_t>(env("STANDIN_GPUS")).value_or(addresses.size());
  while (addresses.size() < count) {
    std::array<char, 32> address{};
    std::snprintf(address.data(), address.size(), "0000:%02zx:00.0", 0x1b + addresses.size());
    addresses.emplace_back(address.data());
  }
  addresses.resize(count);
  return addresses;
}

GpuModel gpu_model(const std::string& address) {
  const std::map<std::string, std::string> pcie_only = {
      {"0x2237", "A10G"}, {"0x2331", "H100 PCIe"}, {"0x26b9", "L40S"}, {"0x27b8", "L4"}};
  const auto found = pcie_only.find(first_line(staged("sys/bus/pci/devices") / address / "device"));
  const bool has_nvlink = found == pcie_only.end();
  const std::string asked = env("STANDIN_GPU_NAME");
  if (is_rocm()) return {.name = asked.empty() ? "Stand-in MI300X" : asked};
  return {.name = asked.empty() ? "Stand-in " + (has_nvlink ? "H100" : found->second) : asked,
          .has_nvlink = has_nvlink};
}

}  // namespace standin
