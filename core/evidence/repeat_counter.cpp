#include "evidence/repeat_counter.hpp"

#include <utility>

namespace fabricgate {

std::uint64_t RepeatCounter::key_of(const NcclLine& line, const void* scope) {
  constexpr std::string_view start = "Channel ";
  if (!line.rest.empty() || !line.message.starts_with(start)) return 0;
  std::size_t end = start.size();
  while (end < line.message.size() && is_digit(line.message[end])) ++end;
  if (end == start.size()) return 0;
  const std::hash<std::string_view> hash;
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15U;
  const std::uint64_t process = (hash(line.host) + line.process) * odd + std::hash<const void*>()(scope);
  return hash(line.message.substr(end)) ^ (process * odd >> 1U);
}

void RepeatCounter::remember(std::uint64_t key, ProcessLog& process, std::size_t kind) {
  Slot* pair = &slots_[key % slot_count & ~1U];
  settle(pair[1]);
  pair[1] = std::exchange(pair[0], {key, &process, static_cast<std::uint32_t>(kind)});
}

void RepeatCounter::settle(Slot& slot) {
  if (slot.repeats != 0) slot.process->connections[slot.kind].count += std::exchange(slot.repeats, 0);
}

void RepeatCounter::flush() {
  for (Slot& slot : slots_) settle(slot);
}

}  // namespace fabricgate
