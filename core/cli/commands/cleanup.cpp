#include "cli/cluster_options.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cluster/kubernetes/removal.hpp"

namespace fabricgate::cli {
namespace {

Reply perform_cleanup(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  arguments.one_of("launcher", {"kubernetes"});
  if (arguments.text("run") == "") refuse_option("run", "it needs a run's id");
  Loop loop;
  const cluster::kubernetes::Kubectl kubectl(
      loop, {arguments.text("kubeconfig").value_or(""), arguments.text("context").value_or(""),
             read_cluster_options(arguments, {}).namespace_});
  Result result;
  result.add(cluster::kubernetes::clean_up(kubectl, {arguments.text("run").value_or(""), arguments.has("dry-run")}));
  result.record(Verdict::pass);
  return reply_with(invocation, {.result = result});
}

}  // namespace

CliCommand cleanup_command() {
  return {.name = "cleanup",
          .summary = "Remove the objects that killed runs left in a Kubernetes namespace",
          .example = "fabricgate cleanup --namespace validation --dry-run",
          .options = {"namespace", "context", "kubeconfig"},
          .own_options = {{"run", "ID", "remove only this run, even if it may still be running"},
                          {"dry-run", "", "list the runs and say which would be removed, but remove nothing"},
                          {"launcher", "NAME", "must be kubernetes; the other launchers leave nothing behind"}},
          .formats = {"text", "json"},
          .perform = perform_cleanup};
}

}  // namespace fabricgate::cli
