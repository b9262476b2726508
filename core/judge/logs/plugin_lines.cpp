#include "judge/logs/plugin_lines.hpp"

namespace fabricgate::judge {
namespace {

// NCCL looks for the default library unasked. Before 2.28, `none` is a library that is meant to be absent.
bool is_request(std::string_view name) {
  constexpr std::array<std::string_view, 6> others{
      "", "none", "libnccl-net-none.so", "librccl-net-none.so", "libnccl-net.so", "librccl-net.so"};
  return !has(others, lower(name));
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
  // Older releases log no setting, and show the name only as they look for it.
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
