#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace fabricgate::inline base {

// Looks for many patterns at once, anywhere in a line, in one pass. Case is ignored, and `*` stands for any text.
class PatternSet {
 public:
  void add(const std::string& pattern);

  // The patterns that match the line. The pointers are valid until the set changes.
  std::vector<const std::string*> find(std::string_view line) const;

 private:
  struct Entry {
    std::string pattern;
    std::string anchor;    // the longest part of the pattern that has no `*`
    std::string anywhere;  // the pattern with a `*` at each end
  };

  std::vector<Entry> entries_;
  std::bitset<65536> anchor_ends_;  // hashes of the last four letters of each anchor
  std::unordered_multimap<std::uint16_t, std::size_t> by_anchor_end_;
  std::vector<std::size_t> unanchored_;  // entries whose anchor is under four letters; tried on every line
};

}  // namespace fabricgate::inline base
