#include "report/description/acceptance/acceptance.hpp"
#include "report/formats.hpp"
#include "report/machine/node_metrics.hpp"
#include "report/machine/test_cases.hpp"

namespace fabricgate::report {
namespace {

constexpr Metric overall{"verdict", "1 for the verdict of the command, and 0 for the other three."};
constexpr Metric staged{"staged", "1 if one machine simulated all the hosts."};
constexpr Metric started{"start_time_seconds", "When the command started, in Unix time."};
constexpr Metric duration{"duration_seconds", "How long the command took."};
constexpr Metric findings{"findings", "Findings of each severity."};
constexpr Metric occurrences{"finding_occurrences",
                             "The number of findings with this id, for each node that they name."};
constexpr Metric check_verdict{"check_verdict", "1 for the verdict of the check, and 0 for the other three."};
constexpr Metric busbw{"check_busbw_bytes_per_second", "Bus bandwidth at the largest size that was measured."};
constexpr Metric floor_rate{"check_floor_bytes_per_second", "The bus bandwidth that the check must reach."};
constexpr Metric line_rate{"check_line_rate_bytes_per_second", "The line rate of one node's compute NICs."};
constexpr Metric size{"check_size_bytes", "The largest size that was measured."};
constexpr Metric ranks{"check_ranks", "Ranks in the check."};
constexpr Metric hosts{"check_hosts", "Hosts in the check."};
constexpr Metric gdr{"check_gdr_ratio", "The share of network connections with GPUDirect RDMA."};
constexpr Metric check_info{"check_info", "Always 1. The labels say which collective the check ran."};
constexpr Metric latency{"check_latency_seconds", "The time of one operation at the smallest size."};
constexpr Metric lanes{"check_lanes", "The host engine's threads for each NIC."};
constexpr Metric timed_paths{"check_paths", "The paths between NICs that were timed."};
constexpr Metric bad_paths{"check_bad_paths", "The timed paths that are slow or dead."};
constexpr Metric typical_path{"check_typical_path_bytes_per_second", "The speed of a typical path between NICs."};
constexpr Metric bad_path{"check_bad_path_bytes_per_second", "The speed of each of the worst paths; 0 for a dead one."};
constexpr Metric nodes{"localize_nodes", "The number of nodes that localize put in each class, such as faulty."};
constexpr Metric node_class{"localize_node",
                            "Always 1. The class label says how localize judged the node, such as faulty."};
constexpr Metric faulty_switch{"localize_switch", "1 for a switch that is faulty or suspect."};
constexpr Metric cluster_decision{"accept_decision", "1 for the decision on the cluster, and 0 for the other two."};
constexpr Metric accept_complete{"accept_complete", "1 if every stage of the acceptance has finished."};
constexpr Metric verdict_of_stage{"accept_stage_verdict", "1 for the verdict of the stage, and 0 for the other three."};
constexpr Metric stage_duration{"accept_stage_duration_seconds", "How long the stage took."};
constexpr Metric decided_nodes{"accept_nodes", "The number of nodes with each decision."};
constexpr Metric node_decision{"accept_node", "Always 1. The labels give the node's decision, failed stage and part."};
constexpr Metric node_busbw{"accept_node_busbw_bytes_per_second", "The node's bus bandwidth in the stage."};
constexpr Metric node_latency{"accept_node_latency_seconds", "The node's time for one small operation."};
constexpr Metric sweep_busbw{"sweep_busbw_bytes_per_second", "Median bus bandwidth with one value of the setting."};

void add_verdict(Exposition& metrics, const Metric& gauge, const std::string& labels, Verdict verdict) {
  for (const std::string_view word : spellings(verdict)) {
    metrics.set(gauge, labels + label("verdict", word), word == name_of(verdict) ? 1 : 0);
  }
}

void add_paths(Exposition& metrics, const std::string& labels, const CheckResult& check) {
  if (!check.paths) return;
  metrics.set(timed_paths, labels, check.paths->count);
  metrics.set(bad_paths, labels, static_cast<double>(check.paths->bad.size()));
  metrics.set(typical_path, labels, bytes_per_second(check.paths->typical_gbs));
  for (const PathResult& path : worst_paths(check)) {
    const std::string ends = label("from", path.from) + label("from_nic", path.from_nic) + label("to", path.to) +
                             label("to_nic", path.to_nic);
    metrics.set(bad_path, labels + ends, bytes_per_second(path.gbs));
  }
}

void add_check(Exposition& metrics, const std::string& name, const CheckResult& check) {
  const std::string labels = label("check", name) + label("fabric", check.fabric.value_or(""));
  add_verdict(metrics, check_verdict, labels, check.verdict);
  metrics.set(busbw, labels, bytes_per_second(check.busbw_gbs));
  metrics.set(floor_rate, labels, bytes_per_second(check.floor_gbs));
  metrics.set(line_rate, labels, bytes_per_second(check.line_rate_gbs));
  metrics.set(size, labels, check.bytes);
  metrics.set(ranks, labels, check.ranks);
  metrics.set(hosts, labels, check.hosts);
  metrics.set(gdr, labels, check.transport.gdr_share);
  if (check.collective) {
    metrics.set(
        check_info,
        labels + label("collective", *check.collective) + label("cross_rail", check.cross_rail ? "true" : "false"), 1);
  }
  if (check.latency) metrics.set(latency, labels, check.latency->time_us / 1e6);
  metrics.set(lanes, labels, check.lanes);
  add_paths(metrics, labels, check);
}

void add_localization(Exposition& metrics, const Localization& search) {
  const auto add_class = [&](const char* name, const std::vector<std::string>& members) {
    metrics.set(nodes, label("class", name), static_cast<double>(members.size()));
    for (const std::string& node : members) metrics.set(node_class, label("node", node) + label("class", name), 1);
  };
  std::vector<std::string> faulty;
  std::ranges::transform(search.faulty, std::back_inserter(faulty), &FaultyNode::node);
  add_class("healthy", search.healthy);
  add_class("faulty", faulty);
  add_class("undecided", search.undecided);
  for (const FaultySwitch& fault : search.switches) {
    const std::string kind =
        label("place", name_of(fault.place)) + label("class", fault.certain ? "faulty" : "suspect");
    if (fault.switches.empty()) metrics.set(faulty_switch, kind, 1);
    for (const std::string& name : fault.switches) metrics.set(faulty_switch, label("switch", name) + kind, 1);
  }
}

void add_acceptance(Exposition& metrics, const Document& document) {
  const Acceptance& acceptance = *document.acceptance;
  for (const std::string_view word : spellings(Decision())) {
    metrics.set(cluster_decision, label("cluster", acceptance.cluster) + label("decision", word),
                word == name_of(acceptance.decision) ? 1 : 0);
    metrics.set(decided_nodes, label("decision", word), 0);
  }
  metrics.set(accept_complete, "", acceptance.complete && !acceptance.dry_run ? 1 : 0);
  for (const StageResult& stage : acceptance.stages) {
    add_verdict(metrics, verdict_of_stage, label("stage", stage.name), stage_verdict(stage));
    if (stage.finished) metrics.set(stage_duration, label("stage", stage.name), stage.seconds);
  }
  for (const NodeOutcome& outcome : node_outcomes(document)) {
    const NodeDecision& node = *outcome.node;
    const std::string name = label("node", node.name);
    const std::string decision = label("decision", name_of(node.decision));
    metrics.count(decided_nodes, decision);
    metrics.set(node_decision,
                name + decision + label("failed_stage", node.failed_stage.value_or("")) + label("part", outcome.part),
                1);
    for (const StageResult& stage : stage_columns(acceptance)) {
      const NodeStage* own = find_stage(node, stage.name);
      if (own == nullptr) continue;
      metrics.set(node_busbw, name + label("stage", stage.name), bytes_per_second(own->busbw_gbs));
      if (own->latency_us) metrics.set(node_latency, name + label("stage", stage.name), *own->latency_us / 1e6);
    }
  }
}

}  // namespace

std::string render_prometheus(const Document& document) {
  const Result& result = document.result;
  Exposition metrics(command_name(result));
  add_verdict(metrics, overall, "", result.verdict);
  metrics.set(staged, "", result.staged ? 1 : 0);
  metrics.set(started, "", start_time(result));
  if (result.provenance) metrics.set(duration, "", result.provenance->seconds);
  for (const std::string_view word : spellings(Severity())) metrics.set(findings, label("severity", word), 0);
  for (const Finding& finding : result.findings) {
    const std::string severity = label("severity", name_of(finding.severity));
    metrics.count(findings, severity);
    metrics.count(occurrences, label("id", finding.id) + severity + label("node", finding.node.value_or("")));
  }
  if (document.acceptance) {
    // Its one check is the fastest pair, whose figures would flatter the cluster.
    add_acceptance(metrics, document);
  } else {
    const std::vector<std::string> names = unique_check_names(result);
    for (std::size_t index = 0; index < names.size(); ++index) add_check(metrics, names[index], result.checks[index]);
  }
  if (document.localization) add_localization(metrics, *document.localization);
  if (document.sweep) {
    for (const SweepValue& value : document.sweep->values) {
      metrics.set(sweep_busbw, label("variable", document.sweep->variable) + label("value", value.value),
                  bytes_per_second(value.median_gbs));
    }
  }
  add_node_metrics(metrics, document);
  return metrics.text();
}

}  // namespace fabricgate::report
