#include "sizes.hpp"

#include <algorithm>
#include <cmath>

namespace fabricgate::hccl {
namespace {

struct Step {
  double factor = 1;
  double increment = 0;

  double after(const BenchmarkRow& row) const {
    return std::floor(static_cast<double>(row.bytes) * factor) + increment;
  }
};

// The size steps (a factor or an increment) that are consistent with every pair of consecutive rows.
std::vector<Step> fitting_steps(const std::vector<BenchmarkRow>& rows, const EchoedCommand& command) {
  std::vector<Step> steps;
  if (command.factor > 1) steps.push_back({.factor = *command.factor});
  if (command.increment) steps.push_back({.increment = *command.increment});
  if (steps.empty() && rows.size() == 1) return {{.increment = 1}};
  if (steps.empty()) {
    // Use the last two rows, where rounding to whole bytes distorts the factor least.
    const auto before = static_cast<double>(rows[rows.size() - 2].bytes);
    const auto last = static_cast<double>(rows.back().bytes);
    steps = {{.factor = last / before}, {.increment = last - before}};
  }
  std::erase_if(steps, [&](const Step& step) {
    const auto skips = [&](const BenchmarkRow& row, const BenchmarkRow& next) {
      return !(std::abs(step.after(row) - static_cast<double>(next.bytes)) <= 1 + step.factor);
    };
    return std::ranges::adjacent_find(rows, skips) != rows.end();
  });
  return steps;
}

}  // namespace

bool reaches_end(const std::vector<BenchmarkRow>& rows, const Heading& heading, const EchoedCommand& command) {
  if (rows.back().bytes >= heading.max_bytes) return rows.back().bytes == heading.max_bytes;
  const std::vector<Step> steps = fitting_steps(rows, command);
  const auto ends = [&](const Step& step) { return step.after(rows.back()) > static_cast<double>(heading.max_bytes); };
  return !steps.empty() && std::ranges::all_of(steps, ends);
}

bool has_gap(const std::vector<BenchmarkRow>& rows, const EchoedCommand& command) {
  return fitting_steps(rows, command).empty();
}

}  // namespace fabricgate::hccl
