#include <cmath>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "judge/verdict/measurement.hpp"

namespace fabricgate::judge {
namespace {

struct LastStep {
  std::uint64_t bytes = 0;
  std::uint64_t previous = 0;
};

std::optional<LastStep> last_step(const Table& table) {
  if (!table.steps) return std::nullopt;
  const auto [first, asked, step, multiplies] = *table.steps;
  const std::uint64_t end = std::min(asked, table.reduced_bytes.value_or(asked));
  if (first >= end || step == 0 || (multiplies && (step == 1 || first == 0))) return LastStep{first, 0};
  if (!multiplies) {
    const std::uint64_t last = end - (end - first) % step;
    return LastStep{last, last == first ? 0 : last - step};
  }
  LastStep last{first, 0};
  while (last.bytes <= end / step) last = {last.bytes * step, last.bytes};
  return last;
}

// Whether a row of `bytes` is the row for the last size of the run. The two sizes may differ slightly, because
// collectives round each size down to whole aligned blocks for each rank.
bool is_row_of(const LastStep& step, std::uint64_t bytes, std::optional<int> ranks) {
  const std::uint64_t slack = ranks ? static_cast<std::uint64_t>(*ranks) * 128 : step.bytes / 100;
  return bytes > step.previous && bytes <= step.bytes && step.bytes - bytes <= slack;
}

// Without a heading, the last size is unknown. But if the rows' average matches the footer's, no row is missing.
bool rows_match_footer(const Table& table) {
  return table.broken_rows.empty() && table.matches_footer();
}

void judge_values(const Table& table, Judgement& judgement) {
  Finding finding{.id = "data.wrong"_id, .message = "the benchmark found wrong values"};
  for (const Row& row : table.rows) {
    if (row.wrong.value_or(0) == 0) continue;
    if (finding.evidence.empty())
      finding.message = counted(*row.wrong, "wrong value") + " at " + format_size(row.bytes);
    if (finding.evidence.size() < 3) finding.evidence.push_back(row.quote);
  }
  if (table.wrong_values) finding.evidence.push_back(*table.wrong_values);
  if (!finding.evidence.empty()) {
    judgement.findings.push_back(finding);
  } else if (!table.values_checked && !table.rows.empty()) {
    judgement.doubt({.id = "data.unchecked"_id,
                     .message = "the run did not check its values, so the OK in its footer proves nothing",
                     .evidence = {table.rows.back().quote}});
  }
}

// NCCL_TESTS_SPLIT runs several groups of ranks at once, and the table shows the figures of only one group.
void judge_groups(const Table& table, Judgement& judgement) {
  std::map<int, std::set<std::string>> hosts_of_group;
  for (const auto& [rank, line] : table.ranks) hosts_of_group[line.group].insert(line.host);
  if (hosts_of_group.size() < 2) return;
  Finding finding{.id = "run.split"_id,
                  .severity = Severity::info,
                  .message = "the ranks ran as " + counted(hosts_of_group.size(), "separate group")};
  const auto is_one_host = [](const auto& group) { return group.second.size() == 1; };
  if (judgement.check.hosts == 1 || !std::ranges::all_of(hosts_of_group, is_one_host))
    return judgement.findings.push_back(finding);
  finding.message += ", each on one host, so nothing crossed between hosts";
  judgement.doubt(finding);
}

}  // namespace

std::optional<Row> judge_table(const Run& run, bool broke, Judgement& judgement) {
  const auto lack = [&](Finding finding) {
    if (!broke) judgement.doubt(std::move(finding));
    judgement.lacks_evidence = true;
    return std::nullopt;
  };
  if (!run.table) {
    return lack({.id = "evidence.no-table"_id,
                 .message = "there is no table of results, so neither speed nor correctness was measured"});
  }
  const Table& table = *run.table;
  CheckResult& check = judgement.check;
  check.rows = table.rows;
  check.completed = table.completed;
  if (!table.collective.empty()) check.collective = table.collective;
  judge_values(table, judgement);
  judge_groups(table, judgement);
  if (table.missed_minimum) {
    judgement.findings.push_back(
        {.id = "speed.below-own-minimum"_id,
         .message = "the benchmark reported a failure: its mean busbw is below NCCL_TESTS_MIN_BW",
         .evidence = {*table.missed_minimum}});
  }

  // If several rows have the largest size, take the slowest.
  const auto largest = std::ranges::max_element(table.rows, {}, [](const Row& row) {
    return std::pair(row.bytes, -(std::isnan(row.busbw_gbs) ? row.algbw_gbs : row.busbw_gbs));
  });
  const auto step = last_step(table);
  if (step) check.gated_bytes = step->bytes;
  if (largest != table.rows.end()) {
    check.bytes = largest->bytes;
    check.busbw_gbs = largest->busbw_gbs;
  }
  if (step && table.reduced_bytes && *table.reduced_bytes < table.steps->max_bytes) {
    judgement.findings.push_back(
        {.id = "size.reduced"_id,
         .severity = Severity::info,
         .message = fmt::format("the sizes end at {} instead of {}, because {}", format_size(step->bytes),
                                format_size(table.steps->max_bytes),
                                table.out_of_time ? "the fabric is too slow to run a larger size in time"
                                                  : "there was not enough memory")});
  }
  const std::string reached = check.bytes ? "its last size is " + format_size(*check.bytes) : "it has no row";
  if (!table.completed) {
    return lack({.id = "run.incomplete"_id,
                 .message = "the run did not reach its end: " + reached,
                 .remedy = "Check whether the log is truncated, or the job was killed or hung. If a run on a single "
                           "host also hangs, try NCCL_P2P_DISABLE=1, and check the IOMMU and ACS."});
  }
  if (!check.bytes || !(step ? is_row_of(*step, *check.bytes, run.evidence.ranks) : rows_match_footer(table))) {
    return lack({.id = "size.missing"_id,
                 .message = step ? "the table has no complete row for " + format_size(step->bytes) + ": " + reached
                                 : "the table has no heading, and its rows do not match the average in its footer, so "
                                   "a row may be missing",
                 .evidence = table.broken_rows.empty() ? std::vector<Quote>() : std::vector{table.broken_rows.back()}});
  }
  check.gated_bytes = check.bytes;
  if (run.evidence.ranks == 1) {
    return lack({.id = "run.one-rank"_id, .message = "the run had one rank, so no data was transferred"});
  }
  judge_figures(run, *largest, judgement);
  return *largest;
}

}  // namespace fabricgate::judge
