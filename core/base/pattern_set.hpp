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

  // The patterns that the line holds, as they were added. They live as long as the set is unchanged.
  std::vector<const std::string*> find(std::string_view line) const;

 private:
  struct Entry {
    std::string pattern;
    std::string anchor;  // its longest stretch of plain text
    std::string anywhere;
  };

  std::vector<Entry> entries_;
  std::bitset<65536> anchor_ends_;  // hashes of the last four letters of each anchor
  std::unordered_multimap<std::uint16_t, std::size_t> by_anchor_end_;
  std::vector<std::size_t> unanchored_;
};

}  // namespace fabricgate::inline base
