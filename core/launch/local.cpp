#include "launch/local.hpp"

#include <filesystem>

#include "base/install.hpp"

namespace fabricgate {

void launch_local(Fleet& fleet, const std::vector<StagedNode>& staged) {
  const std::string agent = installed("bin/fabricgate-agent");
  if (staged.empty()) fleet.add(host_name(), {{agent, "serve"}});
  for (const StagedNode& node : staged) {
    const std::string root = node.root.empty() ? "" : std::filesystem::absolute(node.root).string();
    fleet.add(node.name, {{agent, "serve", node.name, root}});
  }
}

}  // namespace fabricgate
