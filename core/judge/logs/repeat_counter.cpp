#include "judge/logs/repeat_counter.hpp"

#include <cstring>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace fabricgate::judge {

std::uint64_t RepeatCounter::key_of(std::string_view line, const void* scope) {
  constexpr std::string_view mark = "] NCCL INFO Channel ";
  std::size_t at = line.find(']');
  while (at != std::string_view::npos && !line.substr(at).starts_with(mark)) at = line.find(']', at + 1);
  if (at == std::string_view::npos) return 0;
  std::size_t end = at + mark.size();
  while (end < line.size() && is_digit(line[end])) ++end;
  // "host:pid:tid [dev]" starts after the second-last space. Skip the launcher's prefix, which may differ on each line.
  std::size_t start = at;
  while (start > 0 && line[start] != ' ') --start;
  const void* space = memrchr(line.data(), ' ', start);
  start = space == nullptr ? 0 : static_cast<std::size_t>(static_cast<const char*>(space) - line.data());
  // The text before "host:pid:tid" may be part of a table row (padded with spaces) or of another process's line,
  // rather than a launcher's prefix. In that case, return 0 so that the line is parsed in full.
  const std::string_view before = line.substr(0, start + 1);
  if (end == at + mark.size() || (start != 0 && (contains(before, "  ") || contains(before, "NCCL ")))) return 0;
  const std::uint64_t process = XXH3_64bits(line.data() + start, at - start) + std::hash<const void*>()(scope);
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15U;
  return XXH3_64bits(line.data() + end, line.size() - end) ^ (process * odd >> 1U);
}

void RepeatCounter::remember(std::uint64_t key, ProcessLog& process, std::size_t kind) {
  if (2 * ++remembered_ > slots_.size() && slots_.size() < most_slots) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.key != 0) place(slot);
    }
  }
  place({.key = key, .kind = static_cast<std::uint32_t>(kind), .process = &process});
}

void RepeatCounter::place(const Slot& slot) {
  Slot* pair = pair_for(slot.key);
  settle(pair[1]);
  pair[1] = std::exchange(pair[0], slot);
}

void RepeatCounter::settle(Slot& slot) {
  if (slot.repeats != 0) slot.process->connections[slot.kind].count += std::exchange(slot.repeats, 0);
}

void RepeatCounter::flush() {
  for (Slot& slot : slots_) settle(slot);
}

}  // namespace fabricgate::judge
