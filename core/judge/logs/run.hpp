// What the logs show about one benchmark run, or about one job that printed no results table.
#pragma once

#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include "fabricgate/evidence.hpp"
#include "judge/logs/host_log.hpp"
#include "judge/logs/warning.hpp"
#include "model/protocol/transcript_note.hpp"
#include "model/row.hpp"

namespace fabricgate::judge {

// The range of sizes that the benchmark set out to measure.
struct Steps {
  std::uint64_t min_bytes = 0;
  std::uint64_t max_bytes = 0;
  std::uint64_t step = 0;
  bool multiplies = false;
  bool operator==(const Steps&) const = default;
};

// One "# Rank ..." line in the benchmark's heading.
struct RankLine {
  int group = 0;
  std::uint64_t process = 0;
  std::string host;
  int device = 0;
  std::string device_name;
};

// The benchmark's own output: its heading, its rows and its footer.
struct Table {
  std::string collective;  // such as "all_reduce"; empty if the log does not show it
  std::uint64_t first_line = 0;
  std::uint64_t footer_line = 0;
  std::optional<Steps> steps;
  std::optional<std::uint64_t> reduced_bytes;
  bool out_of_time = false;  // the sizes were reduced for lack of time, and not of memory
  std::optional<int> nccl_version;
  std::map<int, RankLine> ranks;
  std::vector<Row> rows;
  std::map<std::size_t, Row> in_place_rows;  // by index into `rows`; only the figures are set
  std::vector<Quote> broken_rows;            // rows that were started but never finished
  bool values_checked = false;
  bool checks_one_half = false;
  bool reduces = false;
  bool shows_cpu_time = false;          // with -C 1, the time column is not the time behind the bandwidths
  std::optional<bool> has_root;         // whether the root column holds a rank, rather than -1
  std::optional<Quote> wrong_values;    // the footer, or an unfinished row, that reports wrong values
  std::optional<Quote> missed_minimum;  // the mean was below NCCL_TESTS_MIN_BW
  bool completed = false;
  std::optional<double> stated_mean_busbw;  // the footer's average, which covers both halves of every row
  std::vector<double> busbw_cells;

  // Whether the benchmark itself would have exited with status 0.
  bool succeeded() const { return completed && !wrong_values && !missed_minimum; }

  // Whether the figures that were read give the footer's average, so that none is missing.
  bool matches_footer() const {
    const double total = std::accumulate(busbw_cells.begin(), busbw_cells.end(), 0.0);
    const double mean = total / static_cast<double>(busbw_cells.size());
    return stated_mean_busbw && std::abs(mean - *stated_mean_busbw) <= 0.006 + mean / 1000;
  }
};

// A log line that matches a watched pattern. Only the first match is kept for each process.
struct PatternMatch {
  std::string pattern;
  std::string host;  // empty for a line that NCCL did not print
  std::vector<int> ranks;
  Quote quote;
  bool outside_run = false;  // printed apart from a run that succeeded, so a failure in it is another job's
  bool ends_output = false;
  Speaker speaker;  // for a line that NCCL did not print
};

struct Process {
  std::string host;
  std::vector<int> ranks;
};

struct Algorithm {
  std::string name;
  Quote quote;
};

// The distance from a rank's GPU to a NIC that it used. What each number means depends on the log's NCCL version.
struct UsedDistance {
  int rank = 0;
  std::string host;
  std::string nic;  // the NIC's name; empty if the log gives only its index
  int distance = 0;
  int nearest = 0;                   // the smallest distance logged from this GPU to any NIC
  std::optional<int> refused_above;  // the NCCL_NET_GDR_LEVEL in effect, if that limit kept GPUDirect off
  std::vector<Quote> quotes;
};

// What the connections for ncclSend and ncclRecv show. NCCL makes them on first use, apart from its rings and trees.
struct PointToPoint {
  std::set<std::string> linked_hosts;  // the hosts that have such a connection to another host
  std::set<int> network_ranks;         // the ranks that have one over the network
  std::vector<int> awaited_ranks;      // ranks that a peer made one to, but whose own log shows none
  bool crosses_rails = false;          // a rank sent from one NIC to a peer that receives only on others
  std::optional<Quote> relayed;        // the first send that went through another rank's GPU (NCCL's PXN)
};

inline bool goes_through_nic(std::string_view transport) {
  return transport == "NET" || transport == "COLLNET";
}

struct Run {
  std::string source;
  RunHeading heading;  // read from a transcript; other logs leave the defaults
  std::optional<Table> table;
  Evidence evidence;  // its `algorithms` are left empty, because they depend on the gated size
  std::map<int, std::string> host_of_rank;
  std::optional<int> hosts;    // null if some ranks' hosts are unknown; `evidence.hosts` then counts the others
  bool repeats_ranks = false;  // no communicator spans the job, so processes on different hosts have the same rank
  std::map<std::string, HostLog> host_logs;  // one entry for every host that has a rank or logged a line
  std::vector<int> logged_ranks;             // ranks whose log shows Init COMPLETE
  std::vector<int> connected_ranks;          // ranks whose log shows a connection
  std::vector<int> awaited_ranks;            // ranks that a peer connected to, but whose own log shows no connection
  PointToPoint point_to_point;
  std::vector<int> ranks_lacking_gdr;
  std::vector<Quote> quotes_lacking_gdr;
  std::vector<UsedDistance> distances;
  std::map<std::string, std::set<std::string>> devices_of_host;
  std::map<std::uint64_t, std::vector<Algorithm>> algorithms;  // the algorithms of the run's collective, by size
  std::vector<Route> chosen_networks;  // the networks that processes set up, even if they logged no connection
  std::vector<PatternMatch> pattern_matches;
  std::vector<Warning> warnings;               // NCCL's own
  std::vector<Warning> errors;                 // those that the program reported
  std::map<Speaker, Process> speakers;         // who printed the lines that NCCL did not, where that is known
  std::map<int, std::string> framework_hosts;  // the host of each of the framework's ranks, where that is known
  bool logs_info = false;                      // NCCL_DEBUG=INFO was set
  Env settings;                                // the variables that NCCL logged as set in the environment
  std::optional<int> driver_version;
  std::optional<double> listed_rate_gbs;  // the total rate of a host's listed ports, on the fastest host
  std::vector<ReportNote> host_reports;   // what the host engine's ranks reported, from a transcript
  std::vector<Finding> findings;          // failures recorded in a transcript
  // The hosts of processes that were ignored because they belong to another job in the same source.
  std::vector<std::string> other_job_hosts;
  // The output before, after and beside this run that may come from other jobs. None of it has a table.
  std::vector<Run> other_jobs;
  bool precedes_run = false;  // set in `other_jobs`: a run started later in the same source
};

}  // namespace fabricgate::judge
