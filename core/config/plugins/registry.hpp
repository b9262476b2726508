#pragma once

#include "config/plugins/plugin.hpp"

namespace fabricgate::config {

struct Registry {
  std::vector<Plugin> plugins;    // the fabrics, sorted by name
  std::vector<Plugin> auditors;   // a separate list, so that an auditor is never selected as a fabric
  std::vector<Finding> warnings;  // a warning for each file that did not load

  // Finds a fabric's plugin by name, ignoring case and surrounding spaces. Throws Error "input.fabric", whose message
  // cites `origin`, such as "--fabric".
  const Plugin& find(std::string_view name, const std::string& origin) const;
  // Null if no auditor has this name. Ignores case and surrounding spaces.
  const Plugin* find_auditor(std::string_view name) const;
  // The fabrics and the auditors, sorted by name.
  std::vector<Plugin> all() const;
  // The files, variables and commands that the plugins ask to have read or run on each node.
  Probes probes(bool thorough = false) const;
};

// Loads each *.so in the folders. If two plugins have the same name, the first one loaded wins.
Registry load_plugins(const std::vector<std::string>& folders);

}  // namespace fabricgate::config
