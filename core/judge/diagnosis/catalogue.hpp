#pragma once

#include <unordered_map>

#include "base/pattern_set.hpp"
#include "config/plugins/registry.hpp"

namespace fabricgate::judge {

// Known log lines and what they mean. If several entries match a line, the earliest that applies wins.
struct Catalogue {
  struct Entry {
    Diagnosis diagnosis;
    std::string plugin;                // the plugin that declared the entry; empty if it comes from diagnoses.yaml
    std::vector<std::string> fabrics;  // those whose findings the entry can explain; empty for any
    bool survivable = false;           // healthy jobs can print the line too
  };

  std::vector<Entry> entries;
  PatternSet patterns;
  std::unordered_multimap<std::string, std::size_t> entries_of_pattern;

  // Null if no entry has this id.
  const Entry* find(std::string_view id) const;
};

// Returns the plugins' entries, followed by those in the file at `path`.
Catalogue read_catalogue(const std::string& path, const config::Registry& registry);

// Adds the catalogue's patterns to those that the log reader looks for. `diagnose` needs the matching lines.
void watch(const Catalogue& catalogue, PatternSet& patterns);

}  // namespace fabricgate::judge
