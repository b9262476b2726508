// With no profile, what most peers have is taken as the intent.
#pragma once

#include <cstddef>
#include <map>

namespace roce {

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

}  // namespace roce
