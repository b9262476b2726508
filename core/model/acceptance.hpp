// What `accept` adds to a result. The field names are public JSON: never rename or remove one. The tickets, the trials
// and the faults of the network are in the result's Localization.
#pragma once

#include "model/baseline.hpp"
#include "model/localization.hpp"

namespace fabricgate::inline model {

// From best to worst.
enum class Decision { accepted, undecided, rejected };
constexpr std::array<std::string_view, 3> spellings(Decision) {
  return {"accepted", "undecided", "rejected"};
}

struct StageResult {
  std::string name;
  Verdict verdict = Verdict::inconclusive;
  double seconds = 0;
  bool finished = false;  // false if the run stopped before the stage's end, or never reached it
  int rounds = 0;
  std::string tests;    // what the stage runs, as a lower-case phrase
  std::string summary;  // what came of it, or why it could not run, as a lower-case clause
  int expected_rounds = 0;
  double expected_seconds = 0;  // on a healthy cluster
  FABRICGATE_FIELDS(name, verdict, seconds, finished, rounds, tests, summary, expected_rounds, expected_seconds)
};

// The figures of one test, over all the nodes, pairs or groups that it measured. Each counts with its best trial.
struct TestFigures {
  std::string stage;
  std::string check;
  std::string collective;
  int nodes = 0;   // in each group
  int groups = 0;  // how many were measured
  std::optional<std::size_t> rail;
  std::uint64_t bytes = 0;
  std::string unit = "GB/s";  // busbw; or "us", for latency
  std::optional<double> min;
  std::optional<double> median;
  std::optional<double> max;
  std::optional<double> limit;  // the least busbw that passes, or the most latency
  std::string limit_basis;      // where the limit came from, as a lower-case phrase
  Verdict verdict = Verdict::inconclusive;
  FABRICGATE_FIELDS(stage, check, collective, nodes, groups, rail, bytes, unit, min, median, max, limit, limit_basis,
                    verdict)
};

// How one node did in one stage.
struct NodeStage {
  std::string stage;
  Verdict verdict = Verdict::inconclusive;
  std::optional<double> busbw_gbs;  // in `rails`, of its slowest rail; in `scale`, of the largest all-reduce
  std::optional<double> latency_us;
  FABRICGATE_FIELDS(stage, verdict, busbw_gbs, latency_us)
};

struct NodeDecision {
  std::string name;
  Decision decision = Decision::undecided;
  std::optional<std::string> failed_stage;  // the stage that rejected the node, or first left it undecided
  std::string reason;                       // empty for an accepted node
  std::vector<NodeStage> stages;            // only those that the node took part in
  FABRICGATE_FIELDS(name, decision, failed_stage, reason, stages)
};

// One call of `accept`. Each call with --from adds one.
struct Attempt {
  std::string started;  // in UTC, as in 2026-01-31T09:30:00Z
  double seconds = 0;
  std::string kind;  // "first", "resumed" or "retest"
  bool complete = false;
  Decision decision = Decision::undecided;
  FABRICGATE_FIELDS(started, seconds, kind, complete, decision)
};

// A fault or a doubt that any attempt found.
struct HistoryEntry {
  std::optional<std::string> node;  // null for a fault of the network or of the whole cluster
  Decision decision = Decision::rejected;
  std::string stage;
  std::string part;  // empty if no part was named
  std::string reason;
  std::string found;                   // in UTC
  std::optional<std::string> cleared;  // in UTC; null while it stands
  FABRICGATE_FIELDS(node, decision, stage, part, reason, found, cleared)
};

// How often one NIC's link went down while the links of the other nodes stayed up.
struct FlapCount {
  std::string node;
  std::string nic;
  int rounds = 0;  // in how many different rounds
  std::uint64_t count = 0;
  FABRICGATE_FIELDS(node, nic, rounds, count)
};

// What a retest must do to clear the faults of the attempts before it. The terms stand until the cluster is accepted.
struct RetestTerms {
  std::vector<FaultyNode> rejected;    // each stays rejected until it passes every stage
  std::vector<FailingPath> paths;      // to run again
  std::optional<double> least_gbs;     // the earlier threshold for a pair, if a node was rejected for missing it
  std::optional<double> soak_seconds;  // set if a fault came and went
  FABRICGATE_FIELDS(rejected, paths, least_gbs, soak_seconds)
};

// What --from needs, beside the rest of the result, to resume a run that is not complete.
struct Checkpoint {
  std::vector<std::string> finished_tests;
  int rounds = 0;
  double soaked_seconds = 0;
  std::vector<Doubt> suspects;  // the nodes whose own tests left a doubt
  std::vector<FlapCount> flaps;
  std::vector<BaselineCheck> baseline;
  std::vector<Finding> findings;  // those of the stages, without those of the attempt, such as its interruption
  FABRICGATE_FIELDS(finished_tests, rounds, soaked_seconds, suspects, flaps, baseline, findings)
};

struct Acceptance {
  Decision decision = Decision::undecided;
  std::string cluster;
  bool complete = false;  // every stage has finished
  bool dry_run = false;
  std::map<std::string, std::string> criteria;  // what the user stated, by label, as in "expect gpus": "8"
  std::vector<StageResult> stages;
  std::vector<LeftOut> skipped;  // the stages that do not apply to this cluster, or that the recipe leaves out
  std::vector<NodeDecision> nodes;
  std::vector<TestFigures> measurements;
  std::vector<Attempt> attempts;
  std::vector<HistoryEntry> history;
  std::vector<NodeInventory> inventory;
  std::optional<std::string> baseline_file;  // written only for an accepted cluster
  std::map<std::string, std::string> flags;  // the flags that --from takes over
  RetestTerms retest;
  std::optional<Checkpoint> checkpoint;  // null once the run is complete
  FABRICGATE_FIELDS(decision, cluster, complete, dry_run, criteria, stages, skipped, nodes, measurements, attempts,
                    history, inventory, baseline_file, flags, retest, checkpoint)
};

}  // namespace fabricgate::inline model
