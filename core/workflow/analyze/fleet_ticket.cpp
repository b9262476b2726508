#include "workflow/analyze/fleet_ticket.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/ticket.hpp"

namespace fabricgate::workflow {
namespace {

constexpr std::size_t most_quoted_runs = 2;

std::string figure_line(const LoggedRun& run, const ComparedKind& kind) {
  const CheckResult& check = run.judgement->check;
  const std::string source = " (" + check.source.value_or("") + ").";
  if (run.ending != TrialOutcome::measured || !kind.classes.level) return "it failed: " + run.reason() + source;
  return fmt::format("it reached {} GB/s, and healthy nodes reach {} GB/s{}", format_figure(*check.busbw_gbs),
                     format_figure(kind.classes.level->typical_gbs), source);
}

// A host that is slow without the network has its fault inside.
void add_slow_run_alone(const std::vector<ComparedKind>& kinds, FaultyNode& fault, FaultEvidence& evidence) {
  for (const ComparedKind& kind : kinds) {
    for (std::size_t index = 0; kind.kind->hosts_in_run() == 1 && index < kind.runs.size(); ++index) {
      if (kind.runs[index]->hosts.front() != fault.node || !kind.is_slow(kind.readings[index])) continue;
      fault.part = NodePart::inside;
      fault.alone_gbs = kind.readings[index].busbw_gbs;
      fault.healthy_alone_gbs = kind.classes.level->typical_gbs;
      evidence.lines.push_back("Alone, without the network, " + figure_line(*kind.runs[index], kind));
      return;
    }
  }
}

}  // namespace

FaultyNode describe_logged_fault(const std::string& host, const search::NodeStatus& status,
                                 const ComparedKind& found_by, const std::vector<ComparedKind>& kinds) {
  FaultyNode fault{.node = host, .busbw_gbs = status.busbw_gbs};
  Subject subject{.facts = {.host = host}};
  FaultEvidence evidence;
  for (const std::size_t index : status.failed_readings) {
    const LoggedRun& run = *found_by.runs[index];
    // An error about one of this host's NICs names the part, as a finding of `doctor` would.
    for (const Finding& finding : run.judgement->findings) {
      if (finding.node == host && finding.device && is_error(finding) &&
          std::ranges::count(subject.readiness, finding.id, &Finding::id) == 0)
        subject.readiness.push_back(finding);
    }
    const std::string& partner = run.hosts[run.hosts[0] == host ? 1 : 0];
    if (has(fault.failed_with, partner)) continue;
    fault.failed_with.push_back(partner);
    if (fault.failed_with.size() <= most_quoted_runs)
      evidence.lines.push_back("With healthy node " + partner + ", " + figure_line(run, found_by));
  }
  add_slow_run_alone(kinds, fault, evidence);
  evidence.summary = "failed with " + counted(fault.failed_with.size(), "healthy partner");
  evidence.lines.push_back(fmt::format("Method: busbw of {} at {}, from saved logs.", found_by.kind->label,
                                       format_size(found_by.kind->method.bytes)));
  write_ticket(subject, evidence, fault);
  return fault;
}

}  // namespace fabricgate::workflow
