#include <cmath>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/collective.hpp"
#include "judge/verdict/measurement.hpp"

namespace fabricgate::judge {
namespace {

// nccl-tests prints bandwidths with two decimals, and a time of ten seconds or more with only two digits.
bool exceeds(double figure, double other) {
  return figure > other * 1.06 + 0.02;
}

// The highest ratio of busbw to algbw. It is at least 1, because older releases of nccl-tests apply a bus factor below
// 1 to algbw too. A collective whose factor is unknown gets that of all-reduce, which is the highest.
double highest_factor(const Run& run) {
  constexpr double any_ranks = 1e9;
  const auto own = traits_of(collective_of(run).value_or(Collective::other)).bus_factor;
  const auto factor = own != nullptr ? own : traits_of(Collective::all_reduce).bus_factor;
  const int ranks = group_size(*run.table);
  return std::max(1.0, factor(ranks > 1 && ranks == run.evidence.ranks ? ranks : any_ranks));
}

// Says how the row's figures contradict each other. Empty if they agree.
std::string contradiction(const Row& row, const Table& table, double factor, bool all_reduce) {
  if (!table.shows_cpu_time && row.bytes != 0) {
    if (row.time_us <= 0) return "took no time";
    // Some collectives move less than the size in the row, so their algbw may be lower.
    const double algbw = static_cast<double>(row.bytes) / row.time_us / 1000;
    if (exceeds(row.algbw_gbs, algbw) || (all_reduce && exceeds(algbw, row.algbw_gbs))) {
      return fmt::format("took {} us, which is an algbw of {} GB/s, but shows {} GB/s", format_figure(row.time_us),
                         format_figure(algbw), format_figure(row.algbw_gbs));
    }
  }
  const double most = row.algbw_gbs * factor;
  if (!exceeds(row.busbw_gbs, most)) return "";
  return fmt::format("shows a busbw of {} GB/s, but its algbw of {} GB/s allows at most {} GB/s",
                     format_figure(row.busbw_gbs), format_figure(row.algbw_gbs), format_figure(most));
}

}  // namespace

void judge_figures(const Run& run, const Row& gated, Judgement& judgement) {
  const Table& table = *run.table;
  const double factor = highest_factor(run);
  const bool all_reduce = collective_of(run) == Collective::all_reduce;
  // Start with the largest size, because that one is judged.
  for (std::size_t index = table.rows.size(); index-- > 0;) {
    const Row& row = table.rows[index];
    std::string reason = contradiction(row, table, factor, all_reduce);
    // Some other collectives have no in-place form.
    const auto in_place = table.in_place_rows.find(index);
    const bool blames_in_place = reason.empty() && all_reduce && in_place != table.in_place_rows.end();
    if (blames_in_place) reason = contradiction(in_place->second, table, factor, all_reduce);
    if (reason.empty()) continue;
    return judgement.doubt({.id = "table.impossible"_id,
                            .message = fmt::format("the row for {} cannot be true: {} {}", format_size(row.bytes),
                                                   blames_in_place ? "in place, it" : "it", reason),
                            .evidence = {row.quote}});
  }
  if (gated.busbw_gbs == 0) {
    judgement.doubt({.id = "table.zero"_id,
                     .message = "busbw is 0 GB/s at the largest size, " + format_size(gated.bytes) +
                                ", so the table does not show that data was transferred",
                     .evidence = {gated.quote}});
  }
}

}  // namespace fabricgate::judge
