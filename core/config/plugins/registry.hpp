#pragma once

#include "config/plugins/plugin.hpp"
#include "model/protocol/gpu_vendor.hpp"

namespace fabricgate::config {

struct Registry {
  std::vector<Plugin> plugins;   // the fabrics, sorted by name
  std::vector<Plugin> auditors;  // this and the next are separate lists, so that they are never selected as a fabric
  std::vector<Plugin> gpu_plugins;
  std::vector<Finding> warnings;  // a warning for each file that did not load

  // Finds a fabric's plugin by name, ignoring case and surrounding spaces. Throws Error "input.fabric", whose message
  // cites `origin`, such as "--fabric".
  const Plugin& find(std::string_view name, const std::string& origin) const;
  // The auditor or GPU plugin with this name, or null. Ignores case and surrounding spaces.
  const Plugin* find_other(std::string_view name) const;
  // The list that the plugin belongs in.
  std::vector<Plugin>& list_for(const Plugin& plugin);
  // The plugins of every kind, sorted by name.
  std::vector<Plugin> all() const;
  // The files, variables and commands that the fabrics ask to have read or run on each node.
  Probes probes(bool thorough = false) const;
  GpuVendors gpu_vendors() const;
};

// Loads each *.so in the folders. If two plugins have the same name, the first one loaded wins.
Registry load_plugins(const std::vector<std::string>& folders);

}  // namespace fabricgate::config
