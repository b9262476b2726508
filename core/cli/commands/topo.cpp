#include "base/error.hpp"
#include "cli/options.hpp"
#include "cluster/fleet/survey.hpp"
#include "cluster/launchers/local.hpp"
#include "judge/topology/readers.hpp"
#include "plan/reference_facts.hpp"
#include "report/text/text_report.hpp"
#include "report/topology_report.hpp"

namespace fabricgate {
namespace {

constexpr double survey_seconds = 120;

topo::Topology topology_of_node(const Arguments& arguments) {
  const auto root = arguments.text("root");
  Loop loop;
  Fleet fleet(loop);
  launch_local(fleet, root ? std::vector<StagedNode>{{"", *root}} : std::vector<StagedNode>());
  SurveyOutcome surveyed = survey_fleet(fleet, {}, from_now(survey_seconds));
  for (NodeFacts& node : surveyed.nodes) add_reference_facts(installed_references(arguments), node);
  if (surveyed.findings.empty()) return topo::from_facts(surveyed.nodes.front());
  const Finding& cause = surveyed.findings.front();
  throw Error(cause.id, cause.message, cause.remedy);
}

Reply perform(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const auto file = arguments.text("from");
  if (file && arguments.has("root")) Arguments::refuse("from", "it cannot be given with --root");
  topo::Topology topology = file ? topo::from_file(*file) : topology_of_node(arguments);
  topo::choose(topology, arguments.list("gpus"), arguments.list("nics"));
  Result result;
  result.add(topo::caveats(topology));
  invocation.sign(result);
  if (invocation.json) return {topo::json_topology(result, topology), result.verdict};
  return {topo::text_topology(topology, invocation.palette) + text_findings(result, invocation.palette),
          result.verdict};
}

}  // namespace

CliCommand topo_command() {
  return {.name = "topo",
          .summary = "Show how far each GPU is from each NIC, as NCCL sees it",
          .example = "fabricgate topo --from topo.xml",
          .options = {"root", "nics"},
          .own_options = {{"from", "FILE", "read NCCL's or hwloc's XML, or the output of nvidia-smi topo -m"},
                          {"gpus", "LIST", "the PCI addresses to take for GPUs", true}},
          .perform = perform};
}

}  // namespace fabricgate
