#include "report/text/sweep.hpp"

#include <fmt/format.h>

#include "base/csv.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::report {

std::string text_sweep(const Result& result, const SweepResult& sweep, const Palette& palette) {
  const auto line = [](const auto&... cells) {
    return fmt::format("  {:<12} {:>9} {:>9} {:>9} {:>10} {:>10}", cells...);
  };
  const auto figure = [](std::optional<double> value) { return value ? format_figure(*value) : "-"; };
  const auto share = [](std::optional<double> value) { return value ? fmt::format("{:.0f}%", *value * 100) : "-"; };
  std::string text =
      badge(result.verdict, palette) + (result.staged ? " (staged): " : ": ") + printable(sweep.conclusion) + "\n\n";
  if (sweep.bytes)
    text += "  busbw in GB/s at " + format_size(*sweep.bytes) + ", " + counted(sweep.repeats, "round") + "\n";
  text += palette.paint(Tone::faint, line("value", "min", "median", "max", "GPUDirect", "predicted")) + "\n";
  for (const SweepValue& value : sweep.values) {
    text += line(printable(value.value), figure(value.min_gbs), figure(value.median_gbs), figure(value.max_gbs),
                 share(value.gdr_share), share(value.predicted_gdr_share));
    text += value.value == sweep.recommended ? "  <- recommended\n" : "\n";
    if (!value.failures.empty())
      text += "    failed " + counted(value.failures.size(), "time") + ": " + printable(value.failures.front()) + "\n";
  }
  return result.findings.empty() ? text : text + "\n" + text_findings(result, palette);
}

std::string csv_sweep(const SweepResult& sweep) {
  const auto number = [](auto value) { return value ? fmt::format("{}", *value) : ""; };
  std::string text =
      "variable,value,bytes,runs,min_gbs,median_gbs,max_gbs,gdr_share,predicted_gdr_share,failures,recommended\n";
  for (const SweepValue& value : sweep.values) {
    text += fmt::format("{},{},{},{},{},{},{},{},{},{},{}\n", csv_text(printable(sweep.variable)),
                        csv_text(printable(value.value)), number(sweep.bytes), value.busbw_gbs.size(),
                        number(value.min_gbs), number(value.median_gbs), number(value.max_gbs), number(value.gdr_share),
                        number(value.predicted_gdr_share), value.failures.size(), value.value == sweep.recommended);
  }
  return text;
}

}  // namespace fabricgate::report
