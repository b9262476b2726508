#pragma once

#include <vector>

#include "judge/logs/process_log.hpp"

namespace fabricgate::judge {

// Most lines in a large log are channel lines that repeat an earlier one except for the channel number. For speed, this
// class counts them by hash in one compact table, instead of parsing each and looking up its process.
class RepeatCounter {
 public:
  // The hash of an unparsed line, or zero if it is not a channel line. `scope` keeps the processes of different runs
  // apart.
  static std::uint64_t key_of(std::string_view line, const void* scope);

  // Counts a repeat. Returns false if the key is not in the table, and the caller must then parse the line.
  bool count(std::uint64_t key) {
    Slot* pair = &slots_[key % slot_count & ~1U];
    Slot& slot = pair[pair[0].key == key ? 0 : 1];
    if (slot.key != key || slot.repeats == UINT32_MAX) return false;
    ++slot.repeats;
    return true;
  }

  void remember(std::uint64_t key, ProcessLog& process, std::size_t kind);
  // Adds the pending repeat counts to each process's `connections`.
  void flush();

 private:
  struct Slot {
    std::uint64_t key = 0;
    ProcessLog* process = nullptr;
    std::uint32_t kind = 0;  // an index into `process->connections`
    std::uint32_t repeats = 0;
  };
  static constexpr std::size_t slot_count = 1U << 16U;

  static void settle(Slot& slot);

  std::vector<Slot> slots_ = std::vector<Slot>(slot_count);
};

}  // namespace fabricgate::judge
