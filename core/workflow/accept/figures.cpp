// What the pair tests and the group tests share: their figures, and their words.
#include <fmt/format.h>

#include "base/install.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "judge/baseline/baseline.hpp"
#include "workflow/accept/tests.hpp"

namespace fabricgate::workflow::accept {
namespace {

const Check& check_that_ran(const TestRun& run) {
  const NodeGroup& node_group = run.rig.journal().node_group;
  return run.test.rail ? *node_group.rail_check : *node_group.check;
}

std::uint64_t bytes_measured(const TestRun& run) {
  const Journal& journal = run.rig.journal();
  for (std::size_t reading = 0; reading < journal.readings.size(); ++reading) {
    if (const CheckResult* check = run.rig.measured(reading)) return check->bytes.value_or(0);
  }
  return journal.node_group.settings.max_bytes.value_or(0);
}

}  // namespace

TestFigures summarize_figures(const TestRun& run, std::size_t nodes, const std::vector<double>& values) {
  TestFigures figures{.stage = std::string(name_of(run.test.stage)),
                      .check = check_that_ran(run).name,
                      .collective = std::string(name_of(run.test.collective)),
                      .nodes = static_cast<int>(nodes),
                      .groups = static_cast<int>(values.size()),
                      .rail = run.test.rail,
                      .bytes = bytes_measured(run)};
  if (values.empty()) return figures;
  figures.min = std::ranges::min(values);
  figures.median = median(values);
  figures.max = std::ranges::max(values);
  return figures;
}

std::optional<BaselineCheck> baseline_from(const TestRun& run, const std::vector<std::size_t>& readings) {
  // One or two runs do not show how much a healthy cluster varies.
  constexpr double spread_of_few = 0.15;
  constexpr std::size_t most_sources = 8;
  const Stage stage = run.test.stage;
  if (stage != Stage::alone && stage != Stage::pairs && stage != Stage::cliques && stage != Stage::scale)
    return std::nullopt;
  std::vector<const CheckResult*> runs;
  for (const std::size_t reading : readings) {
    const CheckResult* check = run.rig.measured(reading);
    if (check == nullptr || check->rows.empty()) continue;
    if (runs.empty() ||
        (judge::shape_of(*check) == judge::shape_of(*runs.front()) && check->bytes == runs.front()->bytes))
      runs.push_back(check);
  }
  if (runs.empty()) return std::nullopt;
  BaselineCheck entry = judge::summarize_runs(runs);
  entry.sources.resize(std::min(entry.sources.size(), most_sources));
  for (BaselineSize& size : entry.sizes) {
    if (size.runs >= 3) continue;
    for (Band* band : {&size.busbw_gbs, &size.time_us})
      band->spread = std::max(band->spread, spread_of_few * band->median);
  }
  return entry;
}

std::string describe_operation(const TestRun& run) {
  const std::string operation = one_operation_of(run.rig.journal().node_group);
  if (run.test.rail) return fmt::format("{} on rail {}", operation, *run.test.rail);
  if (run.test.stage == Stage::cliques) return operation + " over NVLink";
  if (run.test.stage == Stage::latency) return "the latency of " + operation;
  if (run.test.stage == Stage::loopback) return operation + " through its own NICs";
  return run.test.stage == Stage::alone ? operation + " between its own GPUs" : operation;
}

std::string method_line(const TestRun& run) {
  return fmt::format("Method: {}, of {} ({}), in the stage {} of `fabricgate accept` {}{}.", describe_operation(run),
                     format_size(bytes_measured(run)), check_that_ran(run).name, name_of(run.test.stage), version(),
                     run.rig.journal().staged ? ", on staged nodes" : "");
}

}  // namespace fabricgate::workflow::accept
