#include "base/install.hpp"
#include "cli/options.hpp"
#include "launch/local.hpp"
#include "measure/survey.hpp"
#include "report/json_report.hpp"
#include "report/text_report.hpp"

namespace fabricgate {
namespace {

constexpr double survey_seconds = 120;

SurveyOutcome survey_this_node(const Invocation& invocation) {
  Loop loop;
  Fleet fleet(loop);
  const auto root = invocation.arguments.text("root");
  launch_local(fleet, root ? std::vector<StagedNode>{{"", *root}} : std::vector<StagedNode>());
  return survey_fleet(fleet, {invocation.registry.probes()}, from_now(survey_seconds));
}

Reply perform(const Invocation& invocation) {
  const Request request = read_request(invocation, false);
  const SurveyOutcome surveyed = survey_this_node(invocation);
  Result result;
  result.add(invocation.registry.warnings);
  result.add(surveyed.findings);
  const Inventory inventory =
      surveyed.findings.empty() ? take_inventory(request, surveyed.nodes.front(), result) : Inventory();
  return {invocation.json ? json_report(result, inventory) : text_inventory(result, inventory, invocation.palette),
          result.verdict};
}

}  // namespace

CliCommand detect_command() {
  return {.name = "detect",
          .summary = "Say which fabric this node has, and why",
          .example = "fabricgate detect --root captured/gpu07",
          .options = {"root", "fabric", "recipe", "nics"},
          .perform = perform};
}

}  // namespace fabricgate
