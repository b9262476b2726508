#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "judge/verdict/measurement.hpp"

namespace fabricgate::judge {
namespace {

// Sizes are rounded down to whole blocks, so these limits are a little under 32 and 256 MiB. Smaller sizes than the
// first can fit in a CPU's cache or a traffic shaper's burst, and so be faster than the network. Below the second,
// busbw may dip where NCCL changes protocol.
constexpr std::uint64_t peak_from_bytes = 31U << 20U;
constexpr std::uint64_t collapse_from_bytes = 255U << 20U;

constexpr std::uint64_t latency_up_to_bytes = 4096;

std::optional<Latency> latency_of(const Table& table) {
  if (table.shows_cpu_time) return std::nullopt;
  std::optional<Latency> latency;
  for (const Row& row : table.rows) {
    // A size that was rounded down to zero sends nothing.
    if (row.bytes == 0 || row.bytes > latency_up_to_bytes || row.time_us <= 0) continue;
    if (!latency || row.bytes < latency->bytes) latency = {.bytes = row.bytes, .time_us = row.time_us};
  }
  return latency;
}

void report_collapse(const std::vector<Row>& rows, Judgement& judgement) {
  // A table may repeat its sizes for several data types, some of them slow, so compare the fastest rows.
  const Row& last =
      *std::ranges::max_element(rows, {}, [](const Row& row) { return std::pair(row.bytes, row.busbw_gbs); });
  const Row& peak = *std::ranges::max_element(
      rows, {}, [](const Row& row) { return row.bytes >= peak_from_bytes ? row.busbw_gbs : 0; });
  if (last.bytes < collapse_from_bytes || last.busbw_gbs <= 0 || last.busbw_gbs > peak.busbw_gbs / 2) return;
  judgement.findings.push_back(
      {.id = "speed.collapse"_id,
       .severity = Severity::warning,
       .message = fmt::format("busbw falls as the size grows, from {} GB/s at {} to {} GB/s at {}",
                              format_figure(peak.busbw_gbs), format_size(peak.bytes), format_figure(last.busbw_gbs),
                              format_size(last.bytes)),
       .evidence = {peak.quote, last.quote}});
}

}  // namespace

void judge_curve(const Run& run, Judgement& judgement) {
  if (!run.table || run.table->rows.empty() || run.evidence.ranks == 1) return;
  judgement.check.latency = latency_of(*run.table);
  report_collapse(run.table->rows, judgement);
}

}  // namespace fabricgate::judge
