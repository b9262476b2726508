#include "nccl/settings.hpp"

#include <cstdlib>
#include <fstream>
#include <map>

#include "staging.hpp"

namespace standin {
namespace {

namespace fs = std::filesystem;

fs::path user_file() {
  const fs::path named = env("NCCL_CONF_FILE");
  if (named.empty()) return staged(fs::path(env("HOME")).relative_path()) / (is_rocm() ? ".rccl.conf" : ".nccl.conf");
  const fs::path in_tree = staged(named.relative_path());
  return std::ifstream(in_tree) ? in_tree : named;
}

// As in NCCL, nothing is trimmed or unquoted, and the first line that sets a name wins.
std::map<std::string, std::string> read_files() {
  std::map<std::string, std::string> values;
  for (const fs::path& path : {user_file(), staged(is_rocm() ? "etc/rccl.conf" : "etc/nccl.conf")}) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      const std::size_t equals = line.find('=');
      if (line.starts_with('#') || equals == std::string::npos) continue;
      values.emplace(line.substr(0, equals), line.substr(equals + 1));
    }
  }
  return values;
}

// Removes the text up to the first `separator` from `text`, and returns it.
std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

}  // namespace

std::string setting(const char* name) {
  static const auto* const from_files = new auto(read_files());
  if (const char* value = std::getenv(name)) return value;
  const auto found = from_files->find(name);
  return found == from_files->end() ? "" : found->second;
}

bool admits(std::string_view list, const std::string& name, std::string_view port) {
  const bool excluding = list.starts_with('^');
  if (excluding) list.remove_prefix(1);
  const bool exact = list.starts_with('=');
  if (exact) list.remove_prefix(1);
  std::size_t entries = 0;
  bool listed = false;
  while (!list.empty() && entries < max_devices) {
    std::string_view entry = take_field(list, ',');
    const std::string_view wanted = take_field(entry, ':');
    const std::string_view wanted_port = take_field(entry, ':');
    if (wanted.empty()) continue;
    ++entries;
    const bool port_fits = wanted_port.empty() || port.empty() || wanted_port == port;
    listed = listed || (port_fits && (exact ? name == wanted : name.starts_with(wanted)));
  }
  return (listed || entries == 0) != excluding;
}

}  // namespace standin
