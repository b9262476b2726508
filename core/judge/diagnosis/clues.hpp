// Finds the lines of a run that match the catalogue, groups them by entry, and puts the groups in order.
#pragma once

#include "judge/diagnosis/catalogue.hpp"
#include "judge/logs/run.hpp"

namespace fabricgate::judge {

// All the lines of a run that match one catalogue entry.
struct Clue {
  const Catalogue::Entry* entry = nullptr;
  std::vector<Warning> lines;  // the earliest first
  std::set<std::string> hosts;
  std::set<int> ranks;
  std::map<std::string, std::uint64_t> first_line_in_file;

  const Diagnosis& diagnosis() const { return entry->diagnosis; }
  bool explains(const std::string& id) const;
  // Splits the clue into one clue for each host that printed it.
  std::map<std::string, Clue> by_host() const;
};

struct Clues {
  std::vector<Clue> known;               // in the catalogue's order
  std::optional<Warning> first_unknown;  // the earliest warning that matches no entry
  bool fatal = false;                    // whether any line matches an entry that is marked `fatal`

  // The clues whose entries have this role, in the order in which they most likely happened.
  std::vector<const Clue*> of(Role role) const;
};

Clues gather_clues(const Run& run, const Catalogue& catalogue);

}  // namespace fabricgate::judge
