// The machine that the stand-ins pretend to run on.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace standin {

// Whether this library plays HIP or RCCL, and not CUDA or NCCL.
bool is_rocm();

// Empty if unset.
std::string env(const char* name);

// Returns a path in the captured tree. If no tree is set, returns a path that does not exist.
std::filesystem::path staged(const std::filesystem::path& relative);
// Both are empty if the path cannot be read.
std::vector<std::string> sorted_entries(const std::filesystem::path& folder);
std::string first_line(const std::filesystem::path& file);

std::string host_name();
bool has_old_driver();
// The GPUs' PCI addresses, such as 0000:1b:00.0, indexed by CUDA ordinal.
std::vector<std::string> gpu_addresses();

struct GpuModel {
  std::string name;
  bool has_nvlink = true;
};
GpuModel gpu_model(const std::string& address);

}  // namespace standin
