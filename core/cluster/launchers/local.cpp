#include "cluster/launchers/local.hpp"

#include <filesystem>

#include "base/install.hpp"

namespace fabricgate::cluster {
namespace {

class LocalLauncher : public Launcher {
 public:
  explicit LocalLauncher(std::vector<StagedNode> staged) : staged_(std::move(staged)) {}

  Roster roster(const plan::Request&) override {
    if (staged_.empty()) return {{host_name()}};
    Roster roster{std::vector<std::string>(staged_.size())};
    std::ranges::transform(staged_, roster.nodes.begin(), &StagedNode::name);
    return roster;
  }

  std::vector<Finding> start(const plan::Request&, Fleet& fleet, Clock::time_point) override {
    launch_local(fleet, staged_);
    return {};
  }
  bool is_local() const override { return true; }
  bool is_staged() const override { return !staged_.empty(); }

 private:
  std::vector<StagedNode> staged_;
};

}  // namespace

std::unique_ptr<Launcher> local_launcher(std::vector<StagedNode> staged) {
  return std::make_unique<LocalLauncher>(std::move(staged));
}

void launch_local(Fleet& fleet, const std::vector<StagedNode>& staged) {
  const std::string agent = installed("bin/fabricgate-agent");
  if (staged.empty()) fleet.add(host_name(), {{agent, "serve"}});
  for (const StagedNode& node : staged) {
    const std::string root = node.root.empty() ? "" : std::filesystem::absolute(node.root).string();
    fleet.add(node.name, {{agent, "serve", node.name, root}});
  }
}

}  // namespace fabricgate::cluster
