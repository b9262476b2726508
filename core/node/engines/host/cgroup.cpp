#include "node/engines/host/cgroup.hpp"

#include <fstream>

#include "fabricgate/text.hpp"

namespace fabricgate::node::host {

std::vector<Cgroup> cgroups_of(const std::string& controller, const std::string& root) {
  std::vector<Cgroup> found;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string hierarchy;
  std::string controllers;
  std::string group;
  while (std::getline(groups, hierarchy, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    const bool unified = controllers.empty();
    if (!unified && !has(split(controllers, ","), controller)) continue;
    const std::string mount = root + "/sys/fs/cgroup" + (unified ? "" : "/" + controller);
    for (std::size_t end = group.size(); end != std::string::npos; end = group.rfind('/')) {
      group.resize(end);
      found.push_back({.folder = mount + group, .version = unified ? 2 : 1});
    }
  }
  return found;
}

std::optional<std::uint64_t> read_number(const std::string& path, std::string_view key) {
  std::ifstream file(path);
  std::string word;
  while (!key.empty() && file >> word && word != key) {
  }
  return file >> word ? to_number<std::uint64_t>(word) : std::nullopt;
}

}  // namespace fabricgate::node::host
