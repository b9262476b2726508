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
  // The text before "host:pid:tid" may be part of a table row (padded with spaces), of another process's line, or of a
  // line that a carriage return ended, rather than a launcher's prefix. Return 0 then, so that all of it is parsed.
  const std::string_view before = line.substr(0, start);
  const bool follows_text =
      start != 0 && (contains(before, "  ") || contains(before, "NCCL ") || contains(before, "\r"));
  if (end == at + channel_mark.size() || follows_text) return 0;
  const std::uint64_t process = XXH3_64bits(line.data() + start, at - start) + std::hash<const void*>()(scope);
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15U;
  return XXH3_64bits(line.data() + end, line.size() - end) ^ (process * odd >> 1U);
}

void RepeatCounter::remember(std::uint64_t key, ProcessLog& process, std::size_t kind) {
  constexpr std::size_t most_keys = 1U << 17U;
  // In a table this sparse, nearly every key is in its first slot.
  constexpr std::size_t slots_per_key = 8;
  if (slot_for(key).key == key) return;
  if (owners_.size() == most_keys) flush();
  if (slots_per_key * owners_.size() >= slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.key != 0) slot_for(slot.key) = slot;
    }
  }
  slot_for(key) = {.key = key, .owner = static_cast<std::uint32_t>(owners_.size())};
  owners_.push_back({&process, kind});
}

void RepeatCounter::flush() {
  for (Slot& slot : slots_) {
    if (slot.key != 0) owners_[slot.owner].process->connections[owners_[slot.owner].kind].count += slot.repeats;
    slot = {};
  }
  owners_.clear();
}

}  // namespace fabricgate::judge
