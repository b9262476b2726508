#pragma once

#include <unordered_map>

#include "base/pattern_set.hpp"
#include "config/plugins/registry.hpp"

namespace fabricgate::judge {

// What known log lines mean. Where several entries fit a line, the earliest has it.
struct Catalogue {
  struct Entry {
    Diagnosis diagnosis;
    std::string plugin;  // empty for the core's own
  };

  std::vector<Entry> entries;
  PatternSet patterns;
  std::unordered_map<std::string, std::size_t> entry_of_pattern;
};

// The entries of the file, and the plugins' own.
Catalogue read_catalogue(const std::string& path, const config::Registry& registry);

// Adds the patterns whose sightings `diagnose` needs.
void watch(const Catalogue& catalogue, PatternSet& patterns);

}  // namespace fabricgate::judge
