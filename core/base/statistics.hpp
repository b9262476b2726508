#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace fabricgate::inline base {

// `samples` must not be empty.
inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

// The median absolute deviation, scaled to estimate the standard deviation. Outliers barely affect it.
inline double robust_deviation(std::vector<double> samples) {
  const double middle = median(samples);
  for (double& sample : samples) sample = std::abs(sample - middle);
  return 1.4826 * median(samples);
}

}  // namespace fabricgate::inline base
