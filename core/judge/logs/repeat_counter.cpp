#include "judge/logs/repeat_counter.hpp"

#include <cstring>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace fabricgate::judge {

namespace {

constexpr std::string_view channel_mark = "] NCCL INFO Channel ";

// The position of `channel_mark` if the space at `space` starts " [3] NCCL INFO Channel ", and otherwise 0.
std::size_t channel_mark_after(std::string_view line, std::size_t space) {
  std::size_t at = space + 2;
  if (at >= line.size() || line[space + 1] != '[') return 0;
  while (at < line.size() && is_digit(line[at])) ++at;
  const bool fits = at + channel_mark.size() <= line.size();
  return fits && std::memcmp(line.data() + at, channel_mark.data(), channel_mark.size()) == 0 ? at : 0;
}

}  // namespace

// `flatten` inlines the hash, which is most of the work on a large log.
[[gnu::flatten]] std::uint64_t RepeatCounter::key_of(std::string_view line, const void* scope) {
  // Skip the launcher's prefix, which may differ on each line, up to "host:pid:tid [dev]".
  std::size_t start = 0;
  std::size_t at = 0;
  while (true) {
    const std::size_t space = line.find(' ', start);
    if (space == std::string_view::npos) return 0;
    if (at = channel_mark_after(line, space); at != 0) break;
    start = space + 1;
  }
  std::size_t end = at + channel_mark.size();
  while (end < line.size() && is_digit(line[end])) ++end;
  // The text before "host:pid:tid" may be part of a table row (padded with spaces) or of another process's line,
  // rather than a launcher's prefix. In that case, return 0 so that the line is parsed in full.
  const std::string_view before(line.data(), start);
  if (end == at + channel_mark.size() || (start != 0 && (contains(before, "  ") || contains(before, "NCCL "))))
    return 0;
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
