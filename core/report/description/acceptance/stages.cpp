// The stages of an acceptance: their plan, or their verdicts and the figures of their tests.
#include <fmt/format.h>

#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/acceptance/parts.hpp"

namespace fabricgate::report {
namespace {

Block stage_table(const Acceptance& acceptance, const Detail& detail) {
  Table table{.columns = {{"Stage"}, {"Verdict"}, {"Took", true}, {"Outcome"}}};
  if (detail.extended) table.columns.push_back({"What it runs"});
  for (const StageResult& stage : acceptance.stages) {
    const bool started = stage.finished || stage.seconds > 0;
    TableRow& row = table.add_row({stage.name, std::string(name_of(stage_verdict(stage))),
                                   started ? format_duration(stage.seconds) : "-", stage_summary(stage)});
    row.cells[1].style = CellStyle::status;
    if (detail.extended) row.cells.push_back({stage.tests});
  }
  return {.kind = BlockKind::stages, .title = detail.extended ? "" : "Stages", .table = table};
}

// As in "all-reduce of 4 GiB on 2 nodes, rail 3".
std::string test_words(const TestFigures& test) {
  return collective_words(test) + (test.bytes == 0 ? "" : " of " + format_size(test.bytes)) + " on " +
         counted(test.nodes, "node") + (test.rail ? ", rail " + std::to_string(*test.rail) : "");
}

Block test_table(const Acceptance& acceptance) {
  Table table{.caption = "Each node, pair or group counts with its best trial.",
              .columns = {{"Stage"},
                          {"Test"},
                          {"Verdict"},
                          {"Groups", true},
                          {"Min", true},
                          {"Median", true},
                          {"Max", true},
                          {"Limit"}}};
  for (const TestFigures& test : acceptance.measurements) {
    if (test.stage == "scale") continue;  // describe_scale() has these
    const std::string limit = test.limit ? limit_words({&test}) : "none; figures in " + test.unit;
    TableRow& row =
        table.add_row({test.stage, test_words(test), std::string(name_of(test.verdict)), std::to_string(test.groups),
                       figure_or_dash(test.min), figure_or_dash(test.median), figure_or_dash(test.max),
                       limit + (test.limit_basis.empty() ? "" : " (" + test.limit_basis + ")")});
    row.cells[2].style = CellStyle::status;
  }
  return {.title = table.rows.empty() ? "" : "Figures", .table = table};
}

}  // namespace

Verdict stage_verdict(const StageResult& stage) {
  return stage.finished ? stage.verdict : std::max(stage.verdict, Verdict::inconclusive);
}

std::string stage_summary(const StageResult& stage) {
  if (stage.finished) return stage.summary;
  return stage.summary.empty() ? "not finished" : "not finished: " + stage.summary;
}

double expected_seconds(const Acceptance& acceptance) {
  double seconds = 0;
  for (const StageResult& stage : acceptance.stages) seconds += std::clamp(stage.expected_seconds, 0.0, 1e12);
  return seconds;
}

Section describe_plan(const Acceptance& acceptance) {
  Table table{.columns = {{"Stage"}, {"Rounds", true}, {"Time", true}, {"What it runs"}}};
  std::int64_t rounds = 0;
  for (const StageResult& stage : acceptance.stages) {
    table.add_row(
        {stage.name, std::to_string(stage.expected_rounds), format_duration(stage.expected_seconds), stage.tests});
    rounds += stage.expected_rounds;
  }
  table.add_row({"total", std::to_string(rounds), format_duration(expected_seconds(acceptance)), ""}).key = true;
  return {"plan", "Plan", {{.kind = BlockKind::stage_plan, .table = table}}};
}

Section describe_stages(const Document& document, const Detail& detail) {
  Section section{"stages", "Stages", {stage_table(*document.acceptance, detail)}};
  if (detail.extended) section.blocks.push_back(test_table(*document.acceptance));
  return section;
}

}  // namespace fabricgate::report
