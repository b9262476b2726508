#include "model/baseline.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline model {

std::string RunShape::describe() const {
  const auto count = [](std::optional<int> number, const std::string& noun) {
    return number ? counted(*number, noun) : "an unknown number of " + noun + "s";
  };
  return fmt::format("{}{}{} {} over {}, with {} on {}", staged ? "staged " : "", cross_rail ? "cross-rail " : "",
                     name_of(engine), collective.value_or("run"), fabric, count(ranks, "rank"), count(hosts, "host"));
}

// However noisy the baseline's runs were, anything below half their median is a regression.
double lowest_healthy(const Band& busbw) {
  return std::max(busbw.median - busbw.spread, busbw.median / 2);
}

void add_baseline_floors(const BaselineCheck& baseline, Floors& floors) {
  for (const BaselineSize& size : baseline.sizes) {
    const Band& band = size.busbw_gbs;
    floors.baseline[size.bytes] = {
        .gbs = lowest_healthy(band),
        .origin = FloorOrigin::baseline,
        .arithmetic = fmt::format("the median {} of {}, minus a spread of {}", format_figure(band.median),
                                  counted(size.runs, "run"), format_figure(band.median - lowest_healthy(band)))};
  }
  if (const auto algorithm = baseline.setup.find("NCCL_ALGO"); algorithm != baseline.setup.end()) {
    floors.baseline_algorithm = algorithm->second;
  }
}

}  // namespace fabricgate::inline model
