#include <link.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include <spdlog/spdlog.h>
#include <boost/dll/shared_library.hpp>

#include "base/error.hpp"
#include "plugin/registry.hpp"

namespace fabricgate {
namespace {

namespace fs = std::filesystem;

constexpr const char* entry_symbol = "fabricgate_plugin_entry";

// The dynamic linker maps such a file without looking, and the process then dies of SIGBUS.
bool is_cut_short(const fs::path& path) {
  ElfW(Ehdr) header{};
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof(header));
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize > fs::file_size(path);
}

Plugin open_plugin(const fs::path& path) {
  const auto refusal = [&](const std::string& reason) {
    return Error("plugin.failed", path.string() + ": " + reason,
                 "Remove the file from the plugin folder, or replace it.");
  };
  if (!fs::is_regular_file(path)) throw refusal("it is not a file");
  if (is_cut_short(path)) throw refusal("the file is cut short");
  std::shared_ptr<boost::dll::shared_library> library;
  try {
    library = std::make_shared<boost::dll::shared_library>(path, boost::dll::load_mode::rtld_now);
  } catch (const std::exception& error) {
    throw refusal(std::string("it is no shared object that can be loaded: ") + error.what());
  }
  if (!library->has(entry_symbol)) throw refusal(std::string("it is no plugin: it does not export ") + entry_symbol);
  const fabricgate_plugin* table = library->get<const fabricgate_plugin*()>(entry_symbol)();
  if (table == nullptr) throw refusal("its entry point returned no table");
  return {*table, path.string(), library};
}

Finding skipped(const std::string& message, const std::string& remedy) {
  return {.id = "plugin.skipped", .severity = Severity::warning, .message = message, .remedy = remedy};
}

void load_file(const fs::path& path, Registry& registry) {
  try {
    Plugin plugin = open_plugin(path);
    const auto twin = std::ranges::find(registry.plugins, plugin.name(), &Plugin::name);
    if (twin != registry.plugins.end()) {
      throw Error("plugin.failed", path.string() + ": it repeats the name " + plugin.name() + " of " + twin->path(),
                  "Remove one of the two, or rename one.");
    }
    spdlog::debug("loaded {} from {}", plugin.name(), plugin.path());
    registry.plugins.push_back(std::move(plugin));
  } catch (const Error& error) {
    registry.warnings.push_back(skipped(std::string("skipped ") + error.what(), error.remedy()));
  }
}

}  // namespace

void log_for_plugin(std::string_view line) {
  spdlog::debug("plugin: {}", line);
}

Registry load_plugins(const std::vector<std::string>& folders) {
  Registry registry;
  std::set<fs::path> visited;
  for (const std::string& folder : folders) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    if (!error && !visited.insert(real).second) continue;
    std::set<fs::path> files;
    if (!error) {
      for (const auto& entry : fs::directory_iterator(real, error)) {
        if (entry.path().extension() == ".so") files.insert(entry.path());
      }
    }
    if (error) {
      registry.warnings.push_back(
          skipped("skipped the plugin folder " + folder + ": " + error.message(), "Check the folder's path."));
    }
    for (const fs::path& file : files) load_file(file, registry);
  }
  std::ranges::sort(registry.plugins, {}, &Plugin::name);
  return registry;
}

}  // namespace fabricgate
