#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fabricgate::node::host {

struct Cgroup {
  std::string folder;
  int version = 2;
};

// The process's own cgroups for a controller, and all their ancestors, since a limit on any of them applies. In a
// container, the top of the mount may be the only level that exists. `root` is the folder with proc/ and sys/.
std::vector<Cgroup> cgroups_of(const std::string& controller, const std::string& root);

// Returns the number that follows `key` in the file. With no key, returns the number at the start of the file.
std::optional<std::uint64_t> read_number(const std::string& path, std::string_view key = {});

}  // namespace fabricgate::node::host
