#include "workflow/preflight/idle_gpus.hpp"

#include "fabricgate/text.hpp"

namespace fabricgate::workflow {
namespace {

constexpr const char* usage_command = "nvidia-smi-usage";

std::string usage_file(const std::string& address, const char* name) {
  return "/sys/bus/pci/devices/" + address + "/" + name;
}

struct GpuUsage {
  std::optional<double> percent;
  std::optional<double> mebibytes;
};

GpuUsage usage_of(const NodeFacts& node, const std::string& address) {
  const auto output = node.commands.find(usage_command);
  for (const std::string& line : split(output == node.commands.end() ? "" : output->second, "\n")) {
    // nvidia-smi writes the PCI domain with eight digits.
    const std::vector<std::string> fields = split(line, ",");
    if (fields.size() == 3 && lower(fields[0]).ends_with(address))
      return {to_number<double>(fields[1]), to_number<double>(fields[2])};
  }
  const auto read = [&](const char* name) {
    const auto file = node.files.find(usage_file(address, name));
    return file == node.files.end() ? std::nullopt : to_number<double>(trim(file->second.content));
  };
  const auto bytes = read("mem_info_vram_used");
  return {read("gpu_busy_percent"), bytes ? std::optional(*bytes / (1U << 20U)) : std::nullopt};
}

}  // namespace

void ask_for_gpu_usage(Probes& probes) {
  probes.commands.push_back(
      {usage_command,
       {"nvidia-smi", "--query-gpu=pci.bus_id,utilization.gpu,memory.used", "--format=csv,noheader,nounits"}});
  for (const char* name : {"gpu_busy_percent", "mem_info_vram_used"}) probes.files.push_back(usage_file("*", name));
}

std::optional<std::vector<std::string>> find_busy_gpus(const NodeFacts& node) {
  // An idle GPU's driver holds up to about 300 MiB, and a process with a context holds more than this.
  constexpr double idle_mebibytes = 400;
  std::vector<std::string> addresses = node.gpus;
  if (node.cuda && !node.cuda->devices.empty()) {
    addresses.clear();
    std::ranges::transform(node.cuda->devices, std::back_inserter(addresses), &CudaDevice::pci);
  }
  std::vector<std::string> busy;
  for (const std::string& address : addresses) {
    const GpuUsage usage = usage_of(node, address);
    if (!usage.percent || !usage.mebibytes) return std::nullopt;
    if (*usage.percent > 0 || *usage.mebibytes > idle_mebibytes) busy.push_back(address);
  }
  return busy;
}

}  // namespace fabricgate::workflow
