// The vendors whose GPUs fabricgate can use: NVIDIA, which is built in, and one for each GPU plugin.
#pragma once

#include "fabricgate/description.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::config {
// Forward declaration, because model may not include config. To call a plugin, include config/plugins/plugin.hpp.
class Plugin;
}  // namespace fabricgate::config

namespace fabricgate::inline model {

struct GpuVendor {
  std::string name;
  GpuSupport gpus;
  Probes probes;                           // gathered only on the nodes that have these GPUs
  const config::Plugin* plugin = nullptr;  // null for the built-in vendor, and in the agent
  FABRICGATE_FIELDS(name, gpus, probes)

  bool makes(const PciDevice& device) const;
  // Whether any of the node's `gpus` is this vendor's.
  bool is_on(const NodeFacts& node) const;
  // The key of the driver's version in NodeFacts::versions.
  std::string driver_key() const { return gpus.driver + " driver"; }
};

const GpuVendor& built_in_vendor();
// The runtime as messages name it, such as "CUDA".
std::string runtime_name(const GpuLibraries& libraries);

struct GpuVendors {
  std::vector<GpuVendor> known{built_in_vendor()};
  std::string chosen;  // the name of the only vendor whose GPUs count; empty if the nodes' devices decide
  std::string origin;  // where that choice came from, such as "--gpu-vendor"
  FABRICGATE_FIELDS(known, chosen)

  bool counts(const GpuVendor& vendor) const { return chosen.empty() || chosen == vendor.name; }
  // The vendor to assume where no device shows one: the chosen vendor, or else the built-in one.
  const GpuVendor& usual() const;
  // The first vendor that counts and has a GPU on the node, or else the usual one.
  const GpuVendor& of(const NodeFacts& node) const;
};

}  // namespace fabricgate::inline model
