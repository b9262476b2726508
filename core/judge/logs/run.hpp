// One benchmark run, or one job that has no table, as its logs show it.
#pragma once

#include <limits>
#include <set>

#include "fabricgate/evidence.hpp"
#include "judge/logs/host_log.hpp"
#include "model/protocol/transcript_note.hpp"
#include "model/row.hpp"

namespace fabricgate::judge {

struct Steps {
  std::uint64_t min_bytes = 0;
  std::uint64_t max_bytes = 0;
  std::uint64_t step = 0;
  bool multiplies = false;
  bool operator==(const Steps&) const = default;
};

struct RankLine {
  int group = 0;
  std::uint64_t process = 0;
  std::string host;
  std::string device_name;
};

struct Table {
  std::string collective;  // as in all_reduce; empty if the log does not show it
  std::uint64_t first_line = 0;
  std::optional<Steps> steps;
  std::optional<std::uint64_t> reduced_bytes;
  std::optional<int> nccl_version;
  std::map<int, RankLine> ranks;
  std::vector<Row> rows;
  std::vector<Quote> broken_rows;  // begun, and never finished
  bool values_checked = false;
  bool checks_one_half = false;
  bool reduces = false;
  std::optional<bool> has_root;         // a rank in the root column, and not -1
  std::optional<Quote> wrong_values;    // the footer's own verdict
  std::optional<Quote> missed_minimum;  // the mean was below NCCL_TESTS_MIN_BW
  bool completed = false;
  std::optional<double> stated_mean_busbw;  // the footer's, over both halves of every row
  std::vector<double> busbw_cells;
};

// A line that fits a watched pattern: the first such line of one process, or of the launcher's own output.
struct Sighting {
  std::string pattern;
  std::string host;  // empty for a line that NCCL did not print
  std::vector<int> ranks;
  Quote quote;
};

// An NCCL WARN. A process keeps the first of each wording, up to a limit.
struct Warning {
  std::string host;
  std::vector<int> ranks;
  std::string time;  // "YYYY-MM-DD HH:MM:SS", if NCCL or a launcher put one before it
  std::string message;
  Quote quote;
};

struct Algorithm {
  std::string name;
  Quote quote;
};

// How far a rank is from a NIC that its channels used. The numbers are on the scale of the log's NCCL version.
struct UsedDistance {
  int rank = 0;
  std::string host;
  std::string nic;  // empty if the log gives only its index
  int distance = 0;
  int nearest = 0;                   // of all the NICs that were logged for its GPU
  std::optional<int> refused_above;  // the level, if that is what kept GPUDirect off
  std::vector<Quote> quotes;
};

struct Run {
  std::string source;
  RunHeading heading;  // from a transcript; else the defaults
  std::optional<Table> table;
  Evidence evidence;  // less the algorithms, which depend on the gated size
  std::map<int, std::string> host_of_rank;
  std::map<std::string, HostLog> host_logs;  // of every host that has a rank or a line
  std::vector<int> logged_ranks;             // whose log shows Init COMPLETE
  std::vector<int> connected_ranks;          // whose log shows a connection
  std::vector<int> awaited_ranks;            // that a connection of another rank names, but whose own log shows none
  std::vector<int> ranks_lacking_gdr;
  std::vector<Quote> quotes_lacking_gdr;
  std::vector<UsedDistance> distances;
  std::map<std::string, std::set<std::string>> devices_of_host;
  std::map<std::uint64_t, std::vector<Algorithm>> algorithms;  // of all-reduces, by size
  std::vector<Route> chosen_networks;  // that processes set up, whether or not a connection is logged
  std::vector<Sighting> sightings;
  std::vector<Warning> warnings;
  Env settings;  // that NCCL says it read from the environment
  std::optional<int> driver_version;
  std::optional<double> listed_rate_gbs;  // of all the ports that one host's processes listed, on the best host
  std::vector<Finding> findings;          // that a transcript carries
  std::vector<std::string> strangers;     // the hosts of other jobs' processes in its source, which were set aside
};

}  // namespace fabricgate::judge
