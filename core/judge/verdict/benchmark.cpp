#include "judge/verdict/benchmark.hpp"

#include <span>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "judge/verdict/measurement.hpp"

namespace fabricgate::judge {
namespace {

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines{""};
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

// Computes the bandwidths from size and time, because a benchmark's own bandwidth column may be in GiB/s.
Run run_of(const BenchmarkTable& table, std::string_view text, const std::string& source) {
  constexpr std::size_t longest_quote = 300;
  const std::vector<std::string_view> lines = lines_of(text);
  Run run{.source = source, .table = Table{.collective = "all_reduce", .completed = table.completed}};
  run.evidence.ranks = table.ranks;
  std::uint64_t largest = 0;
  for (const auto& [bytes, time_us, correct, line] : table.rows) {
    Row& row = run.table->rows.emplace_back(
        Row{.bytes = bytes, .time_us = time_us, .algbw_gbs = static_cast<double>(bytes) / time_us / 1000});
    if (table.ranks > 0) row.busbw_gbs = row.algbw_gbs * 2 * (*table.ranks - 1) / *table.ranks;
    if (correct) row.wrong = *correct ? 0 : 1;
    row.quote = {source, line, std::string(line < lines.size() ? trim(lines[line]).substr(0, longest_quote) : "")};
    largest = std::max(largest, bytes);
  }
  run.table->values_checked =
      std::ranges::all_of(run.table->rows, [](const Row& row) { return row.wrong.has_value(); });
  if (largest != 0) run.table->steps = {largest, largest};
  return run;
}

// Whatever the number of ranks, busbw is at least algbw and less than twice algbw.
void judge_speed_of_unknown_ranks(Row gated, const Criteria& criteria, Judgement& judgement) {
  Judgement at_least = judgement;
  gated.busbw_gbs = gated.algbw_gbs;
  judge_speed(gated, criteria, at_least);
  const std::optional<double> floor = judgement.check.floor_gbs = at_least.check.floor_gbs;
  judgement.check.floor = at_least.check.floor;
  Finding finding{
      .id = "run.unknown-ranks"_id,
      .severity = Severity::info,
      .message = fmt::format("the output does not say how many ranks ran, so busbw is only known to be {} to {} GB/s",
                             format_figure(gated.algbw_gbs), format_figure(2 * gated.algbw_gbs)),
      .evidence = {gated.quote}};
  if (!floor || gated.algbw_gbs >= *floor) {
    judgement = std::move(at_least);
    judgement.findings.push_back(finding);
  } else if (2 * gated.algbw_gbs <= *floor) {
    finding.id = "speed.below-floor"_id;
    finding.severity = Severity::error;
    finding.message += ", below the floor of " + format_figure(*floor) + " GB/s";
    judgement.findings.push_back(finding);
  } else {
    judgement.doubt(finding);
  }
}

// A plugin adds one of these findings to say that its table is not enough evidence for a pass.
bool is_doubt(const Finding& finding) {
  return finding.id == "run.incomplete"_id || finding.id == "size.missing"_id || finding.id == "check.not-in-input"_id;
}

// judge_table words its findings for nccl-tests and its flags. This rewords them for another vendor's benchmark.
void reword(Finding& finding, const std::vector<Row>& rows) {
  if (finding.id == "data.wrong"_id) {
    finding.message = "the benchmark found wrong sums";
    finding.remedy = "Do not use this node. Run the vendor's diagnostics on its devices.";
  } else if (finding.id == "data.unchecked"_id) {
    finding.message = "the run did not check its values at every size";
    finding.remedy =
        "Turn the benchmark's checking on. If it is already on, it was skipped because the sums would overflow: use a "
        "wider data type.";
    const auto unchecked = std::ranges::find_if(rows, [](const Row& row) { return !row.wrong; });
    if (unchecked != rows.end()) finding.evidence = {unchecked->quote};
  } else if (finding.id == "run.incomplete"_id) {
    finding.remedy.clear();  // drop the advice about NCCL, and use the default remedy
  } else if (finding.id == "size.missing"_id) {
    finding.message = "the table has no row";
    finding.remedy = "Give the whole output.";
  } else if (finding.id == "run.one-rank"_id) {
    finding.remedy = "Run it on two devices or more.";
  }
}

}  // namespace

Judgement judge_benchmark(const BenchmarkTable& table, std::string_view text, const std::string& source,
                          const Criteria& criteria) {
  Judgement judgement{.check = {.name = criteria.check->name,
                                .fabric = criteria.check->plugin,
                                .engine = Engine::plugin,
                                .source = source,
                                .ranks = table.ranks},
                      .findings = table.findings};
  if (criteria.live) judgement.check.hosts = 1;
  if (criteria.live) judgement.check.transport.observed = "intranode";
  if (!table.link.empty()) judgement.check.transport.configured = judgement.check.setup["link"] = table.link;
  const std::size_t own = judgement.findings.size();
  const bool doubted = std::ranges::any_of(table.findings, is_doubt);
  std::optional<Row> gated = judge_table(run_of(table, text, source), doubted || judgement.has_error(), judgement);
  for (Finding& finding : std::span(judgement.findings).subspan(own)) reword(finding, judgement.check.rows);
  if (doubted) {
    gated.reset();
    judgement.lacks_evidence = true;
  }
  if (table.ranks || !gated) {
    judge_speed(gated, criteria, judgement);
  } else {
    judge_speed_of_unknown_ranks(*gated, criteria, judgement);
  }
  if (!table.ranks) judgement.check.busbw_gbs.reset();
  for (Finding& finding : judgement.findings) {
    if (finding.id == "speed.below-floor"_id && table.ranks)
      finding.remedy = "Check which link the node's devices are set to use, and run the vendor's diagnostics on them.";
    for (Quote& quote : finding.evidence) {
      if (quote.file.empty()) quote.file = source;
    }
  }
  return judgement;
}

}  // namespace fabricgate::judge
