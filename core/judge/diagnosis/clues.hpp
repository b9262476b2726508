// Finds the lines of a run that match the catalogue, and groups them by entry.
#pragma once

#include "judge/diagnosis/catalogue.hpp"
#include "judge/logs/run.hpp"

namespace fabricgate::judge {

// All the lines of a run that match one catalogue entry, or that give one error which the catalogue does not know.
struct Clue {
  const Catalogue::Entry* entry = nullptr;
  std::vector<Warning> lines;  // the earliest first
  std::set<std::string> hosts;
  std::set<int> ranks;
  std::map<std::string, std::uint64_t> first_line_in_file;
  bool is_unknown = false;
  std::vector<Quote> earlier;  // for an unknown error: the other errors that its process printed before it

  const Diagnosis& diagnosis() const { return entry->diagnosis; }
  Role role() const { return is_unknown ? Role::cause : diagnosis().role; }
  // Whether a line of the clue itself shows that its process failed.
  bool is_fatal() const { return std::ranges::any_of(lines, &Warning::fatal); }
  bool explains(const std::string& id) const;
  void add(const Warning& line);
  // Splits the clue into one clue for each host that printed it.
  std::map<std::string, Clue> by_host() const;
};

// A line, and the entry that it matches. Null for none.
struct MatchedLine {
  Warning seen;
  const Catalogue::Entry* entry = nullptr;

  bool has_role(Role role) const { return entry != nullptr && entry->diagnosis.role == role; }
};

struct Clues {
  std::vector<Clue> known;    // in the catalogue's order
  std::vector<Clue> unknown;  // processes' last errors that match no entry, the earliest first
  bool fatal = false;         // whether any line matches an entry that is marked `fatal`

  // The known clues that have this role, in the order in which they most likely happened.
  std::vector<const Clue*> of(Role role) const;
};

Clues gather_clues(const Run& run, const Catalogue& catalogue);

}  // namespace fabricgate::judge
