#include <fmt/format.h>

#include "base/units.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {

Section describe_baseline(const Baseline& baseline) {
  Section section{"baseline", "Baseline"};
  for (const BaselineCheck& check : baseline.checks) {
    Block block{.title = check.name,
                .fields = {{"Runs", {fmt::format("{} of {}", check.sources.size(), check.shape.describe())}}}};
    if (!check.sizes.empty()) {
      const BaselineSize& largest = check.sizes.back();
      block.fields.push_back(
          {"busbw",
           {fmt::format("{} GB/s at {}, with a spread of {}", format_figure(largest.busbw_gbs.median),
                        format_size(largest.bytes), format_figure(largest.busbw_gbs.spread))}});
    }
    section.blocks.push_back(block);
    if (check.constraint.empty()) continue;
    section.blocks.push_back({.kind = BlockKind::recipe_snippet,
                              .lines = {"For a recipe's constraints:"},
                              .verbatim = {"- " + check.constraint}});
  }
  return section;
}

}  // namespace fabricgate::report
