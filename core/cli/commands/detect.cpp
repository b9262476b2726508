#include "base/install.hpp"
#include "cli/options.hpp"
#include "cluster/fleet/survey.hpp"
#include "cluster/launchers/local.hpp"
#include "plan/reference_facts.hpp"
#include "report/machine/json_report.hpp"
#include "report/text/text_report.hpp"
#include "workflow/aicr/snapshot.hpp"

namespace fabricgate::cli {
namespace {

constexpr double survey_seconds = 120;

cluster::SurveyOutcome survey_this_node(const Invocation& invocation) {
  Loop loop;
  cluster::Fleet fleet(loop);
  const auto root = invocation.arguments.text("root");
  cluster::launch_local(fleet,
                        root ? std::vector<cluster::StagedNode>{{"", *root}} : std::vector<cluster::StagedNode>());
  return cluster::survey_fleet(fleet, {invocation.registry.probes()}, from_now(survey_seconds));
}

Inventory inventory_of_this_node(const Invocation& invocation, const plan::Request& request, Result& result) {
  cluster::SurveyOutcome surveyed = survey_this_node(invocation);
  for (NodeFacts& node : surveyed.nodes) plan::add_reference_facts(request.choices.requirements->references, node);
  result.add(surveyed.findings);
  return surveyed.findings.empty() ? workflow::take_inventory(request, surveyed.nodes.front(), result) : Inventory();
}

Reply perform_detect(const Invocation& invocation) {
  const plan::Request request = read_request(invocation, false);
  const auto snapshot = invocation.arguments.text("snapshot");
  if (snapshot && invocation.arguments.has("root")) Arguments::refuse("snapshot", "it cannot be given with --root");
  Result result;
  invocation.sign(result);
  const Inventory inventory = snapshot ? workflow::take_snapshot_inventory(request, *snapshot, result)
                                       : inventory_of_this_node(invocation, request, result);
  return {invocation.json ? report::json_report(result, inventory)
                          : report::text_inventory(result, inventory, invocation.palette),
          result.verdict};
}

}  // namespace

CliCommand detect_command() {
  return {.name = "detect",
          .summary = "Say which fabric this node has, and why",
          .example = "fabricgate detect --root captured/gpu07",
          .options = {"root", "fabric", "recipe", "nics", "platforms"},
          .own_options = {{"snapshot", "FILE", "read an AICR snapshot in place of this machine"}},
          .perform = perform_detect};
}

}  // namespace fabricgate::cli
