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

  // Starts to load the key's slots into the processor's cache.
  void prefetch(std::uint64_t key) {
    __builtin_prefetch(pair_for(key));
    __builtin_prefetch(pair_for(key) + 1);
  }

  // Counts a repeat. Returns false if the key is not in the table, and the caller must then parse the line.
  bool count(std::uint64_t key) {
    Slot* pair = pair_for(key);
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
    std::uint32_t repeats = 0;
    std::uint32_t kind = 0;  // an index into `process->connections`
    ProcessLog* process = nullptr;
  };
  static constexpr std::size_t most_slots = 1U << 16U;

  Slot* pair_for(std::uint64_t key) { return &slots_[key & (slots_.size() - 2)]; }
  void place(const Slot& slot);
  static void settle(Slot& slot);

  // The table starts small and doubles, because a search reads the logs of hundreds of small jobs at once.
  std::vector<Slot> slots_ = std::vector<Slot>(2);
  std::size_t remembered_ = 0;
};

}  // namespace fabricgate::judge
