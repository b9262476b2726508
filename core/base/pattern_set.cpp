#include "base/pattern_set.hpp"

#include "fabricgate/text.hpp"

namespace fabricgate::inline base {
namespace {

// Shifts a letter into `window`, which holds the last four letters. Bit 0x20 makes the letter lower case. It also makes
// a few other bytes look alike, which only costs an extra comparison.
constexpr std::uint32_t slide(std::uint32_t window, char letter) {
  return (window << 8U) | static_cast<unsigned char>(letter) | 0x20U;
}

constexpr std::uint16_t hash(std::uint32_t window) {
  return static_cast<std::uint16_t>((window * 2654435761U) >> 16U);
}

}  // namespace

void PatternSet::add(const std::string& pattern) {
  if (std::ranges::find(entries_, pattern, &Entry::pattern) != entries_.end()) return;
  std::string anchor;
  for (const std::string& stretch : split(pattern, "*")) {
    if (stretch.size() > anchor.size()) anchor = stretch;
  }
  if (anchor.size() < 4) {
    unanchored_.push_back(entries_.size());
  } else {
    std::uint32_t window = 0;
    for (const char letter : anchor) window = slide(window, letter);
    anchor_ends_.set(hash(window));
    by_anchor_end_.emplace(hash(window), entries_.size());
  }
  entries_.push_back({pattern, anchor, "*" + pattern + "*"});
}

std::vector<const std::string*> PatternSet::find(std::string_view line) const {
  std::vector<std::size_t> candidates = unanchored_;
  std::uint32_t window = 0;
  for (std::size_t end = 1; end <= line.size(); ++end) {
    window = slide(window, line[end - 1]);
    if (!anchor_ends_[hash(window)]) continue;
    const auto [first, last] = by_anchor_end_.equal_range(hash(window));
    for (auto found = first; found != last; ++found) {
      const std::string& anchor = entries_[found->second].anchor;
      if (anchor.size() <= end && matches(anchor, line.substr(end - anchor.size(), anchor.size())) &&
          !has(candidates, found->second)) {
        candidates.push_back(found->second);
      }
    }
  }
  std::vector<const std::string*> held;
  for (const std::size_t index : candidates) {
    if (matches(entries_[index].anywhere, line)) held.push_back(&entries_[index].pattern);
  }
  return held;
}

}  // namespace fabricgate::inline base
