#include "judge/logs/plugin_lines.hpp"

namespace fabricgate::judge {
namespace {

// Whether the user really requested this plugin. NCCL looks for the default library without being asked. Before 2.28,
// it also treats `none` as the name of a library, which is expected to be missing.
bool is_request(std::string_view name) {
  constexpr std::array others{"", "none", "lib*ccl-net-none.so", "lib*ccl-net.so"};
  return std::ranges::none_of(others, [&](const char* pattern) { return matches(pattern, name); });
}

}  // namespace

void PluginLines::read(const NcclLine& line, const Place& place) {
  if (!line.rest.empty()) return;
  Scanner scan{line.message};
  scan.skip("NET/Plugin: ");
  if (scan.skip("Loaded net plugin ")) {
    loaded_ = scan.rest.substr(0, scan.rest.rfind(" (v"));
    return;
  }
  // Older releases do not log the setting. They show the plugin's name only when they search for the library.
  const bool setting = scan.skip("NCCL_NET_PLUGIN set by environment to ");
  if (!setting && !scan.skip("Plugin name set by env to ") && !scan.skip("Could not find: ")) return;
  std::string_view name = scan.word();
  if (name.ends_with('.')) name.remove_suffix(1);
  if (!is_request(name) || quotes_.size() == 2) return;
  if (asked_.empty()) asked_ = place.quote(name).text;
  quotes_.push_back(place.quote(line.text));
}

std::optional<UnusedPlugin> PluginLines::unused(const std::string& network) const {
  if (asked_.empty() || network == loaded_ || (network != "IB" && network != "Socket")) return std::nullopt;
  return UnusedPlugin{.name = asked_, .network = network, .quotes = quotes_};
}

}  // namespace fabricgate::judge
