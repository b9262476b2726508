#include "cluster/fleet/transcript.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "cluster/fleet/causes.hpp"
#include "model/protocol/transcript_note.hpp"

namespace fabricgate::cluster {
namespace {

// One row for each size that every rank finished, with the slowest rank's time and the total count of wrong values.
std::vector<Measurement> combine(const JobRecord& record) {
  std::vector<Measurement> rows = record.ranks.front().measurements;
  const auto merge = [](Timing& all, const Timing& one) {
    all = {std::max(all.time_us, one.time_us), all.wrong + one.wrong};
  };
  for (std::size_t rank = 1; rank < record.ranks.size(); ++rank) {
    const std::vector<Measurement>& own = record.ranks[rank].measurements;
    const auto [unmatched, rest] = std::ranges::mismatch(rows, own, {}, &Measurement::bytes, &Measurement::bytes);
    rows.erase(unmatched, rows.end());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      merge(rows[row].out_of_place, own[row].out_of_place);
      merge(rows[row].in_place, own[row].in_place);
    }
  }
  return rows;
}

void write_heading(std::ostream& out, const Job& job, const JobRecord& record) {
  const Sweep& sweep = job.spec().sweep;
  const std::string library = record.ranks.front().identity.value_or(Identity()).library;
  out << to_line(TranscriptNote{.run = RunHeading{.engine = job.spec().engine,
                                                  .library = library,
                                                  .staged = job.staged,
                                                  .cross_rail = job.spec().cross_rail}})
      << "# Collective test starting: " << name_of(job.spec().collective) << "\n"
      << "# nThread 1 nGpus 1 minBytes " << sweep.min_bytes << " maxBytes " << sweep.max_bytes
      << " step: " << sweep.factor << "(factor) warmup iters: " << sweep.warmup << " iters: " << sweep.iterations
      << " validation: 1\n"
      << "# Using devices\n";
  for (std::size_t index = 0; index < record.ranks.size(); ++index) {
    const RankRecord& rank = record.ranks[index];
    const Identity identity = rank.identity.value_or(Identity());
    out << "#  Rank " << std::setw(2) << index << " Group  0 Pid " << rank.process << " on " << rank.host << " device "
        << identity.device << " [" << identity.bus_id << "] " << identity.name << "\n";
  }
  if (record.reduced_bytes) {
    out << "# Reducing maxBytes to " << *record.reduced_bytes << " due to " << (record.out_of_time ? "time" : "memory")
        << " limitation\n";
  }
  for (std::size_t index = 0; index < record.ranks.size(); ++index) {
    for (const HostLink& link : record.ranks[index].links) {
      out << to_line(TranscriptNote{.connection = LinkNote{static_cast<int>(index), link}});
    }
    for (const HostReport& report : record.ranks[index].reports) {
      out << to_line(TranscriptNote{.host = ReportNote{static_cast<int>(index), report}});
    }
  }
}

void write_table(std::ostream& out, const RankSpec& spec, const JobRecord& record) {
  const CollectiveTraits& traits = traits_of(spec.collective);
  const std::vector<Measurement> rows = combine(record);
  const auto cell = [&out](int width, const auto& value) { out << ' ' << std::setw(width) << value; };
  out << "#        size        count  type redop root";
  for (int placement = 0; placement < 2; ++placement) out << "        time       algbw       busbw #wrong";
  out << "\n";
  int failed_checks = 0;
  double total_busbw = 0;
  for (const Measurement& row : rows) {
    cell(12, row.bytes);
    cell(12, buffers_for(spec.collective, row.bytes, spec.ranks).count);
    cell(5, "float");
    cell(5, traits.redop);
    cell(4, -1);
    for (const Timing* placement : {&row.out_of_place, &row.in_place}) {
      const double algbw = static_cast<double>(row.bytes) / placement->time_us / 1e3;
      const double busbw = algbw * traits.bus_factor(spec.ranks);
      for (const double figure : {placement->time_us, algbw, busbw}) cell(11, figure);
      cell(6, placement == &row.in_place && traits.point_to_point ? "N/A" : std::to_string(placement->wrong));
      failed_checks += placement->wrong != 0 ? 1 : 0;
      total_busbw += busbw;
    }
    out << "\n";
  }
  if (rows.empty() || !std::ranges::all_of(record.ranks, &RankRecord::done)) return;
  out << "# Out of bounds values : " << failed_checks << (failed_checks == 0 ? " OK\n" : " FAILED\n")
      << "# Avg bus bandwidth    : " << total_busbw / static_cast<double>(2 * rows.size()) << "\n";
}

}  // namespace

std::string transcript(const Job& job, const JobRecord& record) {
  std::ostringstream out;
  write_heading(out, job, record);
  // Findings come before the table, so that a truncated transcript cannot keep its table but lose its findings.
  for (const Finding& finding : find_causes(record)) out << to_line(TranscriptNote{.finding = finding});
  write_table(out, job.spec(), record);
  return out.str();
}

}  // namespace fabricgate::cluster
