#include "base/error.hpp"
#include "cli/options.hpp"
#include "cluster/fleet/survey.hpp"
#include "cluster/launchers/local.hpp"
#include "judge/topology/readers.hpp"
#include "plan/reference_facts.hpp"
#include "report/text/text_report.hpp"
#include "report/topology_report.hpp"

namespace fabricgate::cli {
namespace {

constexpr double topo_survey_seconds = 120;

topo::Topology topology_of_node(const Arguments& arguments) {
  const auto root = arguments.text("root");
  Loop loop;
  cluster::Fleet fleet(loop);
  cluster::launch_local(fleet,
                        root ? std::vector<cluster::StagedNode>{{"", *root}} : std::vector<cluster::StagedNode>());
  cluster::SurveyOutcome surveyed = cluster::survey_fleet(fleet, {}, from_now(topo_survey_seconds));
  for (NodeFacts& node : surveyed.nodes) plan::add_reference_facts(installed_references(arguments), node);
  if (surveyed.findings.empty()) return judge::topology_from_facts(surveyed.nodes.front());
  const Finding& cause = surveyed.findings.front();
  throw Error(cause.id, cause.message, cause.remedy);
}

Reply perform_topo(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const auto file = arguments.text("from");
  if (file && arguments.has("root")) Arguments::refuse("from", "it cannot be given with --root");
  topo::Topology topology = file ? judge::topology_from_file(*file) : topology_of_node(arguments);
  topo::choose(topology, arguments.list("gpus"), arguments.list("nics"));
  Result result;
  result.add(judge::topology_caveats(topology));
  invocation.sign(result);
  if (invocation.json) return {report::json_topology(result, topology), result.verdict};
  return {report::text_topology(topology, invocation.palette) + report::text_findings(result, invocation.palette),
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
          .perform = perform_topo};
}

}  // namespace fabricgate::cli
