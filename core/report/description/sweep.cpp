#include <cmath>

#include <fmt/format.h>

#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

std::string percent_or_dash(std::optional<double> share) {
  return share && std::isfinite(*share) ? fmt::format("{:.0f}%", *share * 100) : "-";
}

std::optional<Spread> spread_of(const SweepValue& value, double highest_gbs) {
  if (!value.median_gbs || highest_gbs <= 0) return std::nullopt;
  const auto fraction = [&](std::optional<double> gbs) { return std::clamp(gbs.value_or(0) / highest_gbs, 0.0, 1.0); };
  return Spread{.min = fraction(value.min_gbs), .median = fraction(value.median_gbs), .max = fraction(value.max_gbs)};
}

}  // namespace

Section describe_sweep(const SweepResult& sweep, const Detail& detail) {
  Block block{.kind = BlockKind::sweep};
  Table& table = block.table;
  table.columns = {{"Value"}, {"Min", true}, {"Median", true}, {"Max", true}, {"GPUDirect", true}, {"Predicted", true}};
  if (sweep.bytes)
    table.caption = "busbw in GB/s at " + format_size(*sweep.bytes) + ", " + counted(sweep.repeats, "round");
  if (sweep.bytes && sweep.setup.contains("check"))
    table.caption += " of " + sweep.setup.at("check") + (sweep.setup.contains("cross-rail") ? ", cross-rail" : "");
  double highest_gbs = 0;
  for (const SweepValue& value : sweep.values) highest_gbs = std::max(highest_gbs, value.max_gbs.value_or(0));
  for (const SweepValue& value : sweep.values) {
    TableRow& row = table.add_row({value.value, figure_or_dash(value.min_gbs), figure_or_dash(value.median_gbs),
                                   figure_or_dash(value.max_gbs), percent_or_dash(value.gdr_share),
                                   percent_or_dash(value.predicted_gdr_share)});
    row.spread = spread_of(value, highest_gbs);
    row.key = value.value == sweep.recommended;
    if (row.key) row.mark = "recommended";
    if (value.baseline && detail.extended) row.mark = "for comparison";
    if (!value.failures.empty())
      row.notes.push_back("failed " + counted(value.failures.size(), "time") + ": " + value.failures.front());
  }
  if (!detail.extended) return {"sweep", "Sweep", {block}};
  block.fields.push_back({"Variable", {sweep.variable}, FieldStyle::key});
  table.caption +=
      std::string(table.caption.empty() ? "" : ". ") + "GPUDirect is the share of connections that used it.";
  Block setup;
  for (const auto& [name, value] : sweep.setup) setup.lines.push_back(fmt::format("{}: {}", name, value));
  return {"sweep", "Sweep", {block, setup}};
}

}  // namespace fabricgate::report
