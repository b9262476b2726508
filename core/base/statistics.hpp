#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace fabricgate::inline base {

// Of at least one sample.
inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

// The median absolute deviation, scaled to stand for a standard deviation. Outliers do not move it.
inline double robust_deviation(std::vector<double> samples) {
  const double middle = median(samples);
  for (double& sample : samples) sample = std::abs(sample - middle);
  return 1.4826 * median(samples);
}

}  // namespace fabricgate::inline base
