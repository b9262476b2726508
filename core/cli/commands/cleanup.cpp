#include "cli/cluster_options.hpp"
#include "cli/command.hpp"
#include "cluster/kubernetes/removal.hpp"
#include "report/machine/json_report.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::cli {
namespace {

Reply perform_cleanup(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  arguments.one_of("launcher", {"kubernetes"});
  if (arguments.text("run") == "") Arguments::refuse("run", "it needs a run's id");
  Loop loop;
  const cluster::kubernetes::Kubectl kubectl(
      loop, {arguments.text("kubeconfig").value_or(""), arguments.text("context").value_or(""),
             read_cluster_options(arguments, {}).namespace_});
  Result result;
  result.add(cluster::kubernetes::clean_up(kubectl, {arguments.text("run").value_or(""), arguments.has("dry-run")}));
  if (std::ranges::count(result.findings, Severity::error, &Finding::severity) != 0) result.verdict = Verdict::fail;
  if (invocation.json) return {report::json_report(result), result.verdict};
  return {result.findings.empty() ? "No run has left anything in this namespace.\n"
                                  : report::text_findings(result, invocation.palette),
          result.verdict};
}

}  // namespace

CliCommand cleanup_command() {
  return {.name = "cleanup",
          .summary = "Remove what killed runs left in a Kubernetes namespace",
          .example = "fabricgate cleanup --namespace validation --dry-run",
          .options = {"namespace", "context", "kubeconfig"},
          .own_options = {{"run", "ID", "remove this run alone, even if it may be live"},
                          {"dry-run", "", "only list the runs, and say which would go"},
                          {"launcher", "NAME", "kubernetes, the only one that can leave anything"}},
          .formats = {"text", "json"},
          .perform = perform_cleanup};
}

}  // namespace fabricgate::cli
