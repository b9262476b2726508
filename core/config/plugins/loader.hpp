// Where plugins are looked for, and which files may be loaded.
#pragma once

#include "config/plugins/registry.hpp"

namespace fabricgate::config {

inline constexpr const char* entry_symbol = "fabricgate_plugin_entry";

struct PluginFolders {
  std::vector<std::string> folders;
  std::vector<Finding> warnings;  // the entries that were skipped
};

// The installed folder, then the absolute entries of FABRICGATE_PLUGIN_PATH, then the user's own choice.
PluginFolders plugin_folders(const std::vector<std::string>& chosen);

// Each *.so, in order of name. Throws Error "input.unreadable".
std::vector<std::string> plugin_files(const std::string& folder);

// Throws Error "plugin.failed" if the file is missing, cut short, or could have been written by others.
void require_loadable(const std::string& path);

struct PluginLibrary {
  std::shared_ptr<void> handle;
  const fabricgate_plugin* (*entry)() = nullptr;  // null if the library is no plugin
};

// Runs the file's static constructors. Throws Error "plugin.failed".
PluginLibrary open_library(const std::string& path);
// Calls the entry point. Throws Error "plugin.failed".
const fabricgate_plugin& table_of(const PluginLibrary& library, const std::string& path);

// The warnings about files that may hold a fabric which no loaded plugin covers.
std::vector<Finding> lost_plugins(const Registry& registry);

}  // namespace fabricgate::config
