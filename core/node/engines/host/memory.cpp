#include "node/engines/host/memory.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node::host {
namespace {

struct CgroupLayout {
  const char* mount;
  const char* limit;
  const char* usage;
  const char* reclaimable;
};
constexpr CgroupLayout version_1{.mount = "/sys/fs/cgroup/memory",
                                 .limit = "/memory.limit_in_bytes",
                                 .usage = "/memory.usage_in_bytes",
                                 .reclaimable = "total_inactive_file"};
constexpr CgroupLayout version_2{
    .mount = "/sys/fs/cgroup", .limit = "/memory.max", .usage = "/memory.current", .reclaimable = "inactive_file"};

// Returns the number that follows `key` in the file. With no key, returns the number at the start of the file.
std::optional<std::uint64_t> read_number(const std::string& path, std::string_view key = {}) {
  std::ifstream file(path);
  std::string word;
  while (!key.empty() && file >> word && word != key) {
  }
  return file >> word ? to_number<std::uint64_t>(word) : std::nullopt;
}

// Returns the memory left under the limits of the cgroup and all its ancestors. In a container, the top of the mount
// may be the only level that exists.
std::uint64_t cgroup_room(const std::string& root, const CgroupLayout& layout, std::string group) {
  std::uint64_t room = UINT64_MAX;
  while (true) {
    const std::string folder = root + layout.mount + group;
    if (const auto limit = read_number(folder + layout.limit)) {
      std::uint64_t used = read_number(folder + layout.usage).value_or(0);
      used -= std::min(used, read_number(folder + "/memory.stat", layout.reclaimable).value_or(0));
      room = std::min(room, *limit - std::min(*limit, used));
    }
    const std::size_t parent = group.rfind('/');
    if (parent == std::string::npos) return room;
    group.resize(parent);
  }
}

}  // namespace

std::uint64_t available_memory(const std::string& root) {
  const auto kibibytes = read_number(root + "/proc/meminfo", "MemAvailable:");
  std::uint64_t room = kibibytes ? *kibibytes * 1024 : UINT64_MAX;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string hierarchy;
  std::string controllers;
  std::string group;
  while (std::getline(groups, hierarchy, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) room = std::min(room, cgroup_room(root, version_2, group));
    if (has(split(controllers, ","), "memory")) room = std::min(room, cgroup_room(root, version_1, group));
  }
  return room;
}

Pages::Pages(std::size_t count) {
  const std::size_t bytes = count * sizeof(float);
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    const std::string reason = std::strerror(errno);
    throw Error("host.no-memory"_id, "cannot allocate " + counted(bytes, "byte") + ": " + reason,
                "Lower --max-bytes, or raise the process's memory limit.");
  }
  madvise(start, bytes, MADV_HUGEPAGE);
  floats_ = {static_cast<float*>(start), count};
}

Pages::~Pages() {
  munmap(floats_.data(), floats_.size_bytes());
}

}  // namespace fabricgate::node::host
