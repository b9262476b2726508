// Majority votes. Where no profile states the design, the most common setting is taken to be the intended one.
#pragma once

#include <cstddef>
#include <map>
#include <optional>

namespace switch_audit {

template <class Value>
class Majority {
 public:
  void add(const Value& value, std::size_t votes = 1) { votes_[value] += votes; }

  // The value with more votes than any other. Null for a tie, or with no votes.
  const Value* winner() const {
    const Value* best = nullptr;
    std::size_t most = 0;
    for (const auto& [value, count] : votes_) {
      if (count < most) continue;
      best = count > most ? &value : nullptr;
      most = count;
    }
    return best;
  }

  bool tied() const { return !votes_.empty() && winner() == nullptr; }
  const std::map<Value, std::size_t>& votes() const { return votes_; }

 private:
  std::map<Value, std::size_t> votes_;
};

// The value with more than half of the votes, if there is one.
template <class Value>
std::optional<Value> majority_of(const std::map<Value, std::size_t>& votes) {
  std::size_t total = 0;
  for (const auto& [value, count] : votes) total += count;
  for (const auto& [value, count] : votes) {
    if (2 * count > total) return value;
  }
  return std::nullopt;
}

// The entry with the highest count. The first one wins a tie. `counts` must not be empty.
template <class Counts>
const typename Counts::value_type& most_common(const Counts& counts) {
  auto best = counts.begin();
  for (auto each = counts.begin(); each != counts.end(); ++each) {
    if (each->second > best->second) best = each;
  }
  return *best;
}

}  // namespace switch_audit
