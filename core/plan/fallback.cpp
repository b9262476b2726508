#include "plan/fallback.hpp"

#include "base/error.hpp"
#include "config/plugins/loader.hpp"

namespace fabricgate::plan {

void refuse_blind_fallback(const config::Registry& registry, const Selection& selection,
                           const std::vector<NodeFacts>& nodes) {
  if (selection.plugin == nullptr || selection.named() || !selection.plugin->description().fallback) return;
  const std::string& name = selection.plugin->name();
  const auto refuse = [&name](const std::string& reason, const std::string& remedy) {
    throw Error("plugin.failed"_id,
                "only " + name + " was found, but the nodes may have another fabric whose plugin failed: " + reason,
                "To test " + name + " itself, give --fabric " + name + ". " + remedy);
  };
  for (const Finding& lost : config::lost_plugins(registry)) refuse(lost.message, lost.remedy);
  // Try the plugins of every class, because a failed detection may also have changed which check was chosen.
  for (const config::Plugin& plugin : registry.plugins) {
    try {
      for (const NodeFacts& node : nodes) plugin.detect({.node = node, .parameters = selection.choice.parameters});
    } catch (const Error& error) {
      refuse(error.what(), error.remedy());
    }
  }
}

}  // namespace fabricgate::plan
