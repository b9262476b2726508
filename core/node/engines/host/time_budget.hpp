#pragma once

#include "model/protocol/rank.hpp"

namespace fabricgate::node::host {

// Scales the work down to fit Sweep::seconds_per_size. Ranks that observe the same times make the same decisions.
class TimeBudget {
 public:
  explicit TimeBudget(const Sweep& sweep) : sweep_(sweep) {}

  void observe(std::uint64_t bytes, double seconds);
  bool over_budget(double seconds) const { return limited() && seconds >= sweep_.seconds_per_size; }

  // Returns how many bytes an untimed operation should move: all of `bytes`, unless the link is too slow for that.
  std::uint64_t untimed_bytes(std::uint64_t bytes) const;
  int iterations(std::uint64_t bytes, bool gated) const;

 private:
  bool limited() const { return sweep_.seconds_per_size > 0; }

  Sweep sweep_;
  double bytes_in_budget_ = 0;
};

}  // namespace fabricgate::node::host
