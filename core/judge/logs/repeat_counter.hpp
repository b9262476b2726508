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

  // Starts to load the key's slot into the processor's cache.
  void prefetch(std::uint64_t key) const { __builtin_prefetch(&slots_[key & (slots_.size() - 1)]); }

  // Counts a repeat. Returns false if the key is not in the table, and the caller must then parse the line.
  bool count(std::uint64_t key) {
    Slot& slot = slot_for(key);
    if (slot.key != key || slot.repeats == UINT32_MAX) return false;
    ++slot.repeats;
    return true;
  }

  void remember(std::uint64_t key, ProcessLog& process, std::size_t kind);
  // Adds the pending repeat counts to each process's `connections`, and empties the table.
  void flush();

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::uint32_t repeats = 0;
    std::uint32_t owner = 0;  // an index into `owners_`
  };
  struct Owner {
    ProcessLog* process = nullptr;
    std::size_t kind = 0;  // an index into `process->connections`
  };

  // The key's slot, or the empty one in which it belongs.
  Slot& slot_for(std::uint64_t key) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t index = key & mask;
    while (slots_[index].key != key && slots_[index].key != 0) index = (index + 1) & mask;
    return slots_[index];
  }

  // The table starts small and doubles, because a search reads the logs of hundreds of small jobs at once.
  std::vector<Slot> slots_ = std::vector<Slot>(2);
  std::vector<Owner> owners_;
};

}  // namespace fabricgate::judge
