// The lines of a run that the catalogue knows, gathered by entry, and their order.
#pragma once

#include "judge/diagnosis/catalogue.hpp"
#include "judge/logs/run.hpp"

namespace fabricgate::judge {

// Every line of a run that fits one entry.
struct Clue {
  const Catalogue::Entry* entry = nullptr;
  std::vector<Warning> lines;  // the earliest first
  std::set<std::string> hosts;
  std::set<int> ranks;
  std::map<std::string, std::uint64_t> first_line_in_file;

  const Diagnosis& diagnosis() const { return entry->diagnosis; }
  bool explains(const std::string& id) const;
  // Its lines and ranks, for each host that printed it.
  std::map<std::string, Clue> by_host() const;
};

struct Clues {
  std::vector<Clue> known;  // in the catalogue's order
  std::optional<Warning> first_unknown;
  bool fatal = false;

  // The earliest first.
  std::vector<const Clue*> of(Role role) const;
};

Clues gather_clues(const Run& run, const Catalogue& catalogue);

}  // namespace fabricgate::judge
