#include <fmt/format.h>

#include "base/statistics.hpp"
#include "base/units.hpp"
#include "workflow/sweep/sweep.hpp"

namespace fabricgate::workflow {

Verdict conclude_sweep(SweepResult& sweep) {
  constexpr double least_noise = 0.03;
  constexpr double most_noise = 0.2;
  std::vector<const SweepValue*> usable;
  std::vector<double> ranges;
  bool all_usable = true;
  for (SweepValue& value : sweep.values) {
    if (!value.busbw_gbs.empty()) {
      value.min_gbs = std::ranges::min(value.busbw_gbs);
      value.median_gbs = median(value.busbw_gbs);
      value.max_gbs = std::ranges::max(value.busbw_gbs);
    }
    if (value.baseline) continue;
    if (value.median_gbs && value.failures.empty()) {
      usable.push_back(&value);
      ranges.push_back((*value.max_gbs - *value.min_gbs) / *value.median_gbs);
    } else {
      all_usable = false;
    }
  }
  const auto was_not_tried = [](const SweepValue& value) {
    return !value.baseline && value.busbw_gbs.empty() && value.failures.empty();
  };
  if (std::ranges::any_of(sweep.values, was_not_tried)) {
    sweep.conclusion = "not every value was measured";
    return Verdict::inconclusive;
  }
  if (usable.empty()) {
    sweep.conclusion = "no value of " + sweep.variable + " ran without a failure";
    return Verdict::fail;
  }
  // Noise is the median spread of the repeats. With the largest spread, one erratic value would hide all differences.
  const double noise = std::max(least_noise, median(ranges));
  const bool repeated =
      std::ranges::all_of(usable, [](const SweepValue* value) { return value->busbw_gbs.size() > 1; });
  if (usable.size() > 1 && (!repeated || noise > most_noise)) {
    sweep.conclusion =
        repeated ? fmt::format(
                       "repeats differ by {:.0f}%, too much to compare the values; raise --max-bytes or --iterations",
                       noise * 100)
                 : "one run of a value does not show its noise, so the values cannot be compared";
    return Verdict::inconclusive;
  }
  const double best = *(*std::ranges::max_element(usable, {}, &SweepValue::median_gbs))->median_gbs;
  const auto is_near_best = [&](const SweepValue* value) { return *value->median_gbs >= best * (1 - noise); };
  if (all_usable && std::ranges::all_of(usable, is_near_best)) {
    sweep.conclusion = fmt::format("{} makes no difference beyond the noise of {:.0f}%", sweep.variable, noise * 100);
    return Verdict::pass;
  }
  const SweepValue& chosen = **std::ranges::find_if(usable, is_near_best);
  sweep.recommended = chosen.value;
  sweep.conclusion = fmt::format("use {}={}: at {} GB/s it is the first within the noise ({:.0f}%) of the best",
                                 sweep.variable, chosen.value, format_figure(*chosen.median_gbs), noise * 100);
  return Verdict::pass;
}

}  // namespace fabricgate::workflow
