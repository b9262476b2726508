#include "node/engines/pattern.hpp"

#include <algorithm>

namespace fabricgate::node {
namespace {

// A float holds integers exactly only up to this one.
constexpr std::int32_t largest_exact = 1 << 24;

std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ (value >> 31U)) * 0x9e3779b97f4a7c15U;
  value = (value ^ (value >> 29U)) * 0xd6e8feb86659fd93U;
  return value ^ (value >> 32U);
}

// The period is a prime that does not divide the block, so that no two blocks are alike.
std::size_t period_for(std::uint64_t count) {
  constexpr std::size_t next_lower_prime = 65519;
  return count % Pattern::longest_period == 0 ? next_lower_prime : Pattern::longest_period;
}

// Cuts `count` elements from index `first` at each multiple of `length`.
template <class Visit>
void for_each_run(std::size_t count, std::uint64_t first, std::uint64_t length, Visit visit) {
  for (std::size_t done = 0; done < count;) {
    const std::size_t phase = (first + done) % length;
    const std::size_t run = std::min<std::uint64_t>(count - done, length - phase);
    visit(done, phase, run);
    done += run;
  }
}

// `start` and `shift` are both below `range`.
float value_of(std::int32_t start, std::int32_t shift, std::int32_t range) {
  const std::int32_t shifted = start + shift;
  return static_cast<float>(1 + (shifted < range ? shifted : shifted - range));
}

}  // namespace

// Rank r holds 1 + (start + r) mod range, so the sum over all ranks has a closed form. More ranks mean a smaller range,
// to keep the sums exact. No value is zero, so a missing rank always changes the sum.
Pattern::Pattern(Collective collective, std::uint64_t count, int rank, int ranks, std::uint64_t round)
    : traits_(traits_of(collective)),
      count_(count),
      rank_(static_cast<std::uint64_t>(rank)),
      ranks_(static_cast<std::uint64_t>(ranks)),
      range_(traits_.sums ? largest_exact / ranks : largest_exact),
      starts_(period_for(count)),
      sums_(traits_.sums ? starts_.size() : 0) {
  const auto range = static_cast<std::uint64_t>(range_);
  const auto sum_below = [range](std::uint64_t end) {
    const std::uint64_t rest = end % range;
    return (end / range * range * (range + 1) + rest * (rest + 1)) / 2;
  };
  for (std::size_t position = 0; position < starts_.size(); ++position) {
    const std::uint64_t start = scramble(scramble(round + 1) + position) % range;
    starts_[position] = static_cast<std::int32_t>(start);
    if (traits_.sums) sums_[position] = static_cast<float>(sum_below(start + ranks_) - sum_below(start));
  }
}

void Pattern::fill(std::span<float> input, std::uint64_t first) const {
  const std::int32_t range = range_;
  const std::int32_t shift = static_cast<std::int32_t>(rank_) % range;
  for_each_run(input.size(), first, period(), [&](std::size_t done, std::size_t phase, std::size_t length) {
    for (std::size_t index = 0; index < length; ++index)
      input[done + index] = value_of(starts_[phase + index], shift, range);
  });
}

std::uint64_t Pattern::count_wrong(std::span<const float> output, std::uint64_t first) const {
  // Where the part that is meant for this rank starts, in every rank's input.
  const std::uint64_t origin = traits_.splits_input ? rank_ * count_ : 0;
  if (traits_.sums) return count_wrong_sums(output, origin + first);
  if (!traits_.splits_output) return count_wrong_copies(output, first, (rank_ + ranks_ - 1) % ranks_);
  std::uint64_t wrong = 0;
  for_each_run(output.size(), first, count_, [&](std::size_t done, std::size_t offset, std::size_t length) {
    wrong += count_wrong_copies(output.subspan(done, length), origin + offset, (first + done) / count_);
  });
  return wrong;
}

std::uint64_t Pattern::count_wrong_sums(std::span<const float> sums, std::uint64_t position) const {
  std::uint64_t wrong = 0;
  for_each_run(sums.size(), position, period(), [&](std::size_t done, std::size_t phase, std::size_t length) {
    std::uint32_t differing = 0;
    for (std::size_t index = 0; index < length; ++index) differing += sums[done + index] != sums_[phase + index];
    wrong += differing;
  });
  return wrong;
}

std::uint64_t Pattern::count_wrong_copies(std::span<const float> copies, std::uint64_t position,
                                          std::uint64_t sender) const {
  const std::int32_t shift = static_cast<std::int32_t>(sender) % range_;
  std::uint64_t wrong = 0;
  for_each_run(copies.size(), position, period(), [&](std::size_t done, std::size_t phase, std::size_t length) {
    std::uint32_t differing = 0;
    for (std::size_t index = 0; index < length; ++index)
      differing += copies[done + index] != value_of(starts_[phase + index], shift, range_);
    wrong += differing;
  });
  return wrong;
}

}  // namespace fabricgate::node
