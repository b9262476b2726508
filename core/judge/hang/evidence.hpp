// What the input shows about where each rank of a job stopped.
#pragma once

#include <map>
#include <set>

#include "fabricgate/finding.hpp"

namespace fabricgate::judge {

enum class CallState {
  finished,
  retired,  // it finished or failed; Gloo does not record which
  queued,   // it has not finished. Only with TORCH_NCCL_ENABLE_TIMING is it also known not to have started
  running,
};

// One operation that a rank called.
struct Call {
  std::int64_t sequence = 0;  // a group numbers its collectives alike on every rank
  std::int64_t order = 0;     // among all the calls of its rank
  std::string operation;      // as in "all_reduce"; empty if it is not known
  std::string size;           // set only for an operation whose size must be the same on every rank
  bool point_to_point = false;
  bool is_batch = false;   // of several sends and receives
  std::vector<int> peers;  // of a send or a receive, numbered within the group
  CallState state = CallState::queued;
};

// Sets `operation` from the name that a dump or the watchdog gives it, and `size` if the ranks must agree on it.
void name_call(Call& call, std::string_view name, const std::string& size);

// One rank's calls in one process group.
struct GroupRecord {
  std::int64_t enqueued = 0;   // the last collective that the rank called
  std::int64_t completed = 0;  // the last that surely finished
  std::vector<Call> calls;     // only those around the first that did not finish
};

struct RankRecord {
  Quote source;
  std::map<std::string, GroupRecord> groups;
};

// PyTorch's name for the group of all ranks.
inline constexpr const char* default_group = "0";

struct JobRecord {
  std::string source;
  std::map<int, RankRecord> ranks;
  std::map<std::string, std::vector<int>> members;  // of each other group, where they are known
  int size = 0;
  bool size_is_known = false;  // otherwise the job may have more ranks
  bool lines_left_out = false;
  std::set<int> unreadable;  // the ranks whose dumps are damaged
};

// One rank's flight-recorder dump.
struct Dump {
  int rank = 0;
  RankRecord record;
  bool readable = true;
  std::int64_t first_ns = 0;  // when it made its first and its last recorded call; 0 if it made none
  std::int64_t last_ns = 0;
  std::int64_t waited_ns = 0;  // how long it may have waited since, if that is all that it shows of the job's life
  int least_size = 0;          // the job has at least this many ranks
  bool size_is_known = false;
  std::vector<std::pair<std::string, const std::vector<int>*>> members;  // of its groups
};

// A line of PyTorch's watchdog: an operation that timed out, or how far a rank got in a group.
struct WatchdogLine {
  int rank = 0;
  int rank_in_group = 0;
  std::string group;  // empty if the line does not name it
  std::optional<Call> timed_out;
  std::optional<std::int64_t> enqueued;
  std::int64_t completed = 0;
  bool stands_for_more = false;  // Ray left out the lines of other ranks that were like it
  bool is_signal = false;        // the rank was told that some rank has timed out
  bool is_copy = false;          // an exception repeated it
  std::string time;
  Quote quote;
};

// A rank in a report of NCCL's RAS, numbered within its communicator.
struct RasRank {
  int rank = 0;
  std::string node;  // an IP address
  std::uint64_t process = 0;
};

// The ranks that have launched one kind of collective equally often.
struct RasLevel {
  int ranks = 0;
  std::vector<RasRank> listed;  // a text report lists only a minority
};

struct RasCommunicator {
  std::string hash;
  std::vector<RasRank> missing;
  std::vector<RasRank> failed;                                     // NCCL has reported an error on them
  std::map<std::string, std::map<std::int64_t, RasLevel>> counts;  // by collective, then by count
  Quote quote;
};

struct RasReport {
  Quote source;
  std::vector<RasCommunicator> communicators;
};

// Move it and do not copy it, because the dumps point into `rank_lists`.
struct HangEvidence {
  std::vector<Dump> dumps;
  // The ranks of each group, by the text that lists them. Every dump repeats that text, so they share one copy.
  std::map<std::string, std::vector<int>, std::less<>> rank_lists;
  std::vector<WatchdogLine> watchdog_lines;
  std::vector<RasReport> ras_reports;
};

}  // namespace fabricgate::judge
