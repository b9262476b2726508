#include "node/engines/host/memory.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "fabricgate/text.hpp"
#include "node/engines/host/cgroup.hpp"

namespace fabricgate::node::host {
namespace {

struct MemoryFiles {
  const char* limit;
  const char* usage;
  const char* reclaimable;
};
constexpr MemoryFiles version_1{
    .limit = "/memory.limit_in_bytes", .usage = "/memory.usage_in_bytes", .reclaimable = "total_inactive_file"};
constexpr MemoryFiles version_2{.limit = "/memory.max", .usage = "/memory.current", .reclaimable = "inactive_file"};

}  // namespace

std::uint64_t available_memory(const std::string& root) {
  const auto kibibytes = read_number(root + "/proc/meminfo", "MemAvailable:");
  std::uint64_t room = kibibytes ? *kibibytes * 1024 : UINT64_MAX;
  for (const auto& [folder, version] : cgroups_of("memory", root)) {
    const MemoryFiles& files = version == 1 ? version_1 : version_2;
    const auto limit = read_number(folder + files.limit);
    if (!limit) continue;
    std::uint64_t used = read_number(folder + files.usage).value_or(0);
    used -= std::min(used, read_number(folder + "/memory.stat", files.reclaimable).value_or(0));
    room = std::min(room, *limit - std::min(*limit, used));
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
