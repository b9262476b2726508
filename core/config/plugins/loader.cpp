#include "config/plugins/loader.hpp"

#include <link.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include <spdlog/spdlog.h>
#include <boost/dll/shared_library.hpp>

#include "base/error.hpp"
#include "base/install.hpp"
#include "config/plugins/trust.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

namespace fs = std::filesystem;

constexpr const char* lost_fabric = "its fabric cannot be detected, or chosen with --fabric";

Error refusal(const std::string& path, const std::string& reason) {
  return {"plugin.failed"_id, path + ": " + reason, "Remove the file from the plugin folder, or replace it."};
}

// The dynamic linker maps a truncated file without checking its size, and the process then dies of SIGBUS.
bool is_cut_short(const fs::path& path) {
  ElfW(Ehdr) header{};
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof(header));
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize > fs::file_size(path);
}

Finding skipped(const std::string& what, const std::string& remedy) {
  return {.id = "plugin.skipped"_id, .severity = Severity::warning, .message = "skipped " + what, .remedy = remedy};
}

void load_file(const std::string& path, Registry& registry) {
  bool lost = true;  // whether the file may have been a fabric's plugin
  try {
    const PluginLibrary library = open_library(path);
    lost = library.entry != nullptr;
    Plugin plugin(table_of(library, path), path, library.handle);
    const std::vector<Plugin> loaded = registry.all();
    const auto same_name = std::ranges::find(loaded, plugin.name(), &Plugin::name);
    if (same_name != loaded.end()) {
      registry.warnings.push_back(
          skipped(path + ": the name " + plugin.name() + " is already used by " + same_name->path(),
                  "Remove or rename one of the two plugins."));
      return;
    }
    spdlog::debug("loaded {} from {}", plugin.name(), plugin.path());
    std::vector<Plugin>& list = registry.list_for(plugin);
    list.push_back(std::move(plugin));
  } catch (const Error& error) {
    Finding& warning = registry.warnings.emplace_back(skipped(error.what(), error.remedy()));
    if (lost) warning.consequences = {lost_fabric};
  }
}

}  // namespace

void log_for_plugin(std::string_view line) {
  spdlog::debug("plugin: {}", line);
}

PluginFolders plugin_folders(const std::vector<std::string>& chosen) {
  PluginFolders found{{installed("lib/fabricgate/plugins")}};
  const std::string list = environment_value("FABRICGATE_PLUGIN_PATH");
  std::set<std::string> seen;
  for (std::size_t start = 0; !trim(list).empty() && start <= list.size();) {
    const std::size_t end = std::min(list.find(':', start), list.size());
    const std::string entry(trim(std::string_view(list).substr(start, end - start)));
    start = end + 1;
    if (!seen.insert(entry).second) continue;
    if (entry.starts_with('/')) {
      found.folders.push_back(entry);
      continue;
    }
    found.warnings.push_back(skipped((entry.empty() ? "an empty entry" : "the entry \"" + entry + "\"") +
                                         " of FABRICGATE_PLUGIN_PATH: nothing is loaded from the working directory",
                                     "List only absolute paths there, or give the folder with --plugin-dir."));
  }
  found.folders.insert(found.folders.end(), chosen.begin(), chosen.end());
  return found;
}

std::vector<std::string> plugin_files(const std::string& folder) {
  std::error_code error;
  std::set<std::string> files;
  for (const auto& entry : fs::directory_iterator(fs::absolute(folder, error), error)) {
    if (entry.path().extension() == ".so") files.insert(entry.path());
  }
  if (error)
    throw Error("input.unreadable"_id, "the plugin folder " + folder + ": " + error.message(),
                "Check the folder's path.");
  return {files.begin(), files.end()};
}

void require_loadable(const std::string& path) {
  if (std::error_code error; !fs::is_regular_file(path, error)) throw refusal(path, "it is not a file");
  require_trusted(path);
  if (is_cut_short(path)) throw refusal(path, "the file is truncated");
}

PluginLibrary open_library(const std::string& path) {
  require_loadable(path);
  try {
    const auto library =
        std::make_shared<boost::dll::shared_library>(fs::absolute(path), boost::dll::load_mode::rtld_now);
    return {library, library->has(entry_symbol) ? &library->get<const fabricgate_plugin*()>(entry_symbol) : nullptr};
  } catch (const std::exception& error) {
    throw refusal(path, std::string("it cannot be loaded as a shared object: ") + error.what());
  }
}

const fabricgate_plugin& table_of(const PluginLibrary& library, const std::string& path) {
  if (library.entry == nullptr)
    throw refusal(path, std::string("it is not a plugin: it does not export ") + entry_symbol);
  const fabricgate_plugin* table = nullptr;
  try {
    table = library.entry();
  } catch (...) {
    throw refusal(path, "its entry point threw an exception");
  }
  if (table == nullptr) throw refusal(path, "its entry point returned no table");
  return *table;
}

std::vector<Finding> lost_plugins(const Registry& registry) {
  std::vector<Finding> lost = registry.warnings;
  std::erase_if(lost, [](const Finding& warning) { return !has(warning.consequences, lost_fabric); });
  return lost;
}

Registry load_plugins(const std::vector<std::string>& folders) {
  Registry registry;
  std::set<fs::path> visited;
  for (const std::string& folder : folders) {
    std::error_code unresolved;
    const fs::path real = fs::canonical(folder, unresolved);
    if (!unresolved && !visited.insert(real).second) continue;
    try {
      for (const std::string& file : plugin_files(folder)) load_file(file, registry);
    } catch (const Error& error) {
      registry.warnings.push_back(skipped(error.what(), error.remedy()));
    }
  }
  for (std::vector<Plugin>* list : {&registry.plugins, &registry.auditors, &registry.gpu_plugins})
    std::ranges::sort(*list, {}, &Plugin::name);
  return registry;
}

}  // namespace fabricgate::config
