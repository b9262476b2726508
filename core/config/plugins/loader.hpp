// Where plugins are looked for, and which files may be loaded.
#pragma once

#include "config/plugins/registry.hpp"

namespace fabricgate::config {

inline constexpr const char* entry_symbol = "fabricgate_plugin_entry";

struct PluginFolders {
  std::vector<std::string> folders;
  std::vector<Finding> warnings;  // a warning for each skipped entry of FABRICGATE_PLUGIN_PATH
};

// Returns the folders in search order: the installed folder, then the absolute entries of FABRICGATE_PLUGIN_PATH, then
// `chosen` (from --plugin-dir).
PluginFolders plugin_folders(const std::vector<std::string>& chosen);

// Every *.so in the folder, sorted by name. Throws Error "input.unreadable".
std::vector<std::string> plugin_files(const std::string& folder);

// Throws Error "plugin.failed" if the file is missing or truncated, or if other users could have changed it.
void require_loadable(const std::string& path);

struct PluginLibrary {
  std::shared_ptr<void> handle;
  const fabricgate_plugin* (*entry)() = nullptr;  // null if the library is not a plugin
};

// Loads the file, which runs its static constructors. Throws Error "plugin.failed".
PluginLibrary open_library(const std::string& path);
// Calls the entry point. Throws Error "plugin.failed".
const fabricgate_plugin& table_of(const PluginLibrary& library, const std::string& path);

// The warnings about plugins that failed to load, and whose fabric may therefore be missing.
std::vector<Finding> lost_plugins(const Registry& registry);

}  // namespace fabricgate::config
