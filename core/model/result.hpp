// The result that every command outputs. The field names are public JSON: you may add a field, but never rename or
// remove one.
#pragma once

#include "fabricgate/detection.hpp"
#include "fabricgate/evidence.hpp"
#include "model/floor.hpp"
#include "model/protocol/rank.hpp"
#include "model/row.hpp"

namespace fabricgate::inline model {

// From best to worst.
enum class Verdict { pass, inconclusive, fail, error };
constexpr std::array<std::string_view, 4> spellings(Verdict) {
  return {"pass", "inconclusive", "fail", "error"};
}

struct TransportResult {
  std::string observed = "unknown";
  std::optional<Proof> proof;
  std::string gdr = "unknown";
  std::optional<double> gdr_share;  // the fraction of network connections that use GPUDirect RDMA
  std::vector<int> ranks_without_gdr;
  std::vector<Route> routes;
  std::vector<Quote> evidence;         // the log lines behind `proof`
  std::optional<Proof> counter_proof;  // null if the NICs' counters were not checked
  // The link that a plugin's benchmark was configured to use. The benchmark's output does not prove that this link was
  // used.
  std::optional<std::string> configured;
  std::vector<FeatureUse> features;
  FABRICGATE_FIELDS(observed, proof, gdr, gdr_share, ranks_without_gdr, routes, evidence, counter_proof, configured,
                    features)
};

struct NicTraffic {
  std::string name;
  std::optional<std::uint64_t> sent_bytes;
  // The increase of each counter that rose, apart from the counters of sent traffic.
  std::map<std::string, std::uint64_t> risen;
  FABRICGATE_FIELDS(name, sent_bytes, risen)
};

struct NodeResult {
  std::string name;
  std::vector<std::string> nics;
  std::vector<LeftOut> left_out;
  Env env;  // the variables that fabricgate set for this node's ranks
  std::vector<NicTraffic> traffic;
  std::optional<std::uint64_t> least_sent_bytes;  // the fewest bytes that the node must send for the collective
  Env env_origins;                                // where each variable of `env` came from
  std::optional<std::string> nics_origin;
  std::optional<std::string> platform;  // the node's type, as the platform catalogue names it
  FABRICGATE_FIELDS(name, nics, left_out, env, traffic, least_sent_bytes, env_origins, nics_origin, platform)
};

// A baseline's figures for one message size.
struct Expected {
  std::uint64_t bytes = 0;
  double busbw_gbs = 0;
  double lowest_gbs = 0;  // the lowest bus bandwidth that still passes
  FABRICGATE_FIELDS(bytes, busbw_gbs, lowest_gbs)
};

// The PCIe path between each GPU and each compute NIC. Nodes with the same paths share one matrix.
struct PathMatrix {
  std::vector<std::string> nodes;
  std::vector<std::string> gpus;
  std::vector<std::string> nics;
  std::vector<std::vector<std::string>> paths;  // paths[gpu][nic], as in "PIX"; empty for an unknown path
  FABRICGATE_FIELDS(nodes, gpus, nics, paths)
};

// One direction between two NICs, as the host engine timed it.
struct PathResult {
  std::string from;
  std::string from_nic;
  std::string to;
  std::string to_nic;
  double gbs = 0;  // 0 for a dead path
  FABRICGATE_FIELDS(from, from_nic, to, to_nic, gbs)
};

struct TimedPaths {
  static constexpr std::size_t most_bad = 1000;  // a longer list is cut short

  int count = 0;
  std::optional<double> typical_gbs;
  std::vector<PathResult> bad;  // the slow and dead paths, slowest first
  int cpu_bound = 0;            // how many were not judged, because the CPU set their speed
  FABRICGATE_FIELDS(count, typical_gbs, bad, cpu_bound)
};

// The time of one operation at a size so small that bandwidth plays no part.
struct Latency {
  std::uint64_t bytes = 0;
  double time_us = 0;
  FABRICGATE_FIELDS(bytes, time_us)
};

struct CheckResult {
  std::string name;
  Verdict verdict = Verdict::inconclusive;
  std::optional<std::string> fabric;
  std::optional<std::string> selected_by;
  Engine engine = Engine::nccl;
  std::optional<std::string> library;
  std::optional<std::string> source;
  bool staged = false;
  std::optional<std::string> collective;
  std::optional<int> ranks;
  std::optional<int> hosts;
  bool completed = false;
  TransportResult transport;
  std::optional<std::uint64_t> bytes;
  std::optional<double> busbw_gbs;
  std::optional<std::uint64_t> gated_bytes;
  std::optional<double> floor_gbs;
  std::optional<Floor> floor;
  std::optional<double> line_rate_gbs;
  std::map<std::string, std::string> setup;  // versions, models and settings
  std::vector<NodeResult> nodes;
  std::vector<Row> rows;
  std::vector<Expected> baseline;
  std::vector<PathMatrix> matrices;
  bool cross_rail = false;
  std::optional<Latency> latency;
  std::optional<int> lanes;         // the host engine's threads for each NIC
  std::optional<TimedPaths> paths;  // from the host engine's all-to-all
  bool benchmark = true;            // false for the log of a job with no table of results, such as a training job
  FABRICGATE_FIELDS(name, verdict, fabric, selected_by, engine, library, source, staged, collective, ranks, hosts,
                    completed, transport, bytes, busbw_gbs, gated_bytes, floor_gbs, floor, line_rate_gbs, setup, nodes,
                    rows, baseline, matrices, cross_rail, latency, lanes, paths, benchmark)
};

// One check and its findings, before Result::add decides its verdict.
struct Judgement {
  CheckResult check;
  std::vector<Finding> findings;
  bool lacks_evidence = false;
  std::string first_doubt;  // the id of the finding that set `lacks_evidence`, if `doubt` added it

  // Adds a finding that rules out a pass without showing a fault.
  void doubt(Finding finding);
  void add(const std::vector<Finding>& more);
  bool has_error() const;
};

// How a result was produced, so that the run can be repeated.
struct Provenance {
  std::string version;
  std::vector<std::string> command;
  Env env;  // the variables that affect fabricgate, NCCL or libfabric
  std::string host;
  std::string started;  // in UTC, as in 2026-01-31T09:30:00Z
  double seconds = 0;
  FABRICGATE_FIELDS(version, command, env, host, started, seconds)
};

struct Result {
  std::string schema = "fabricgate.result/1";
  Verdict verdict = Verdict::inconclusive;  // change it only with `record`
  bool staged = false;
  std::vector<CheckResult> checks;
  std::vector<Finding> findings;
  std::optional<std::string> evidence_folder;
  std::optional<std::string> profile;  // the profile that `audit` compared the fabric with
  std::optional<Provenance> provenance;
  bool dry_run = false;  // the checks were planned but not run
  // The nodes that should have been tested, but that the launcher could not use.
  std::vector<LeftOut> left_out;
  bool decided = false;  // a verdict has been recorded
  FABRICGATE_FIELDS(schema, verdict, staged, checks, findings, evidence_folder, profile, provenance, dry_run, left_out)

  // A result is inconclusive until its first verdict is recorded. After that, it keeps the worst one.
  void record(Verdict outcome);
  // Decides the check's verdict from its findings, and records it.
  void add(Judgement judgement);
  // Adds the findings, and then sorts all findings. If any added finding is an error, records the verdict `fail`.
  void add(const std::vector<Finding>& more);
  // Sorts the findings, most severe first.
  void sort_findings();
};

}  // namespace fabricgate::inline model
