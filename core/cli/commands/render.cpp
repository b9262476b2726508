#include <unistd.h>

#include "base/files.hpp"
#include "cli/commands/render_request.hpp"
#include "fabricgate/json.hpp"
#include "report/machine/json_report.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::cli {
namespace {

cluster::Json objects_for(const std::string& form, const cluster::Rendering& rendering) {
  if (form == "job") return cluster::job_objects(rendering);
  return form == "mpijob" ? cluster::mpijob_objects(rendering) : cluster::trainjob_objects(rendering);
}

Reply perform_render(const Invocation& invocation) {
  const std::string form = invocation.arguments.one_of("as", {"job", "mpijob", "trainjob", "sbatch"}).value_or("job");
  std::vector<Finding> notes;
  const cluster::Rendering rendering = read_rendering(invocation, form, notes);
  Result result;
  invocation.sign(result);
  result.add(notes);
  // As a List, the JSON document can be applied too.
  const cluster::Json workload =
      form == "sbatch" ? cluster::Json{{"script", cluster::sbatch_script(rendering)}}
                       : cluster::Json{{"apiVersion", "v1"}, {"kind", "List"}, {"items", objects_for(form, rendering)}};
  write_all(STDERR_FILENO, report::text_findings(result, report::palette_for(STDERR_FILENO)));
  if (!invocation.json)
    return {form == "sbatch" ? workload["script"].get<std::string>() : cluster::yaml_documents(workload["items"])};
  cluster::Json document = cluster::Json::parse(report::json_report(result));
  document["name"] = rendering.pod.name;
  document.update(workload);
  return {dump(document, 2) + "\n"};
}

}  // namespace

CliCommand render_command() {
  return {.name = "render",
          .summary = "Print the workload, for you to start and `analyze` to judge",
          .example = "fabricgate render --as job --fabric roce --num-nodes 2 --gpus-per-node 4 | kubectl apply -f -",
          .options = {"fabric",      "recipe",        "check",      "engine",
                      "nodes",       "num-nodes",     "partition",  "account",
                      "reservation", "srun-arg",      "image",      "agent-image",
                      "namespace",   "node-selector", "toleration", "image-pull-secret",
                      "min-bytes",   "max-bytes",     "iterations", "ranks-per-node",
                      "env",         "timeout"},
          .own_options = {{"as", "FORM", "job (the default), mpijob, trainjob or sbatch"},
                          {"name", "NAME", "of the workload and its objects; by default a fresh one"},
                          {"gpus-per-node", "N", "the GPUs of each node"},
                          {"devices-per-node", "N", "the NICs that each pod asks for, in place of the plugin's figure"},
                          {"gpus-by-claim", "", "take the GPUs through DRA, not from the device plugin"},
                          {"dra-version", "NAME", "of resource.k8s.io: v1 (the default), v1beta2 or v1beta1"},
                          {"arch", "NAME", "x86_64 or aarch64; by default the image's paths for both are set"},
                          {"mpirun", "PATH", "in place of the plugin's"},
                          {"benchmark", "PATH", "of all_reduce_perf, in place of the plugin's"}},
          .formats = {"text", "json"},
          .perform = perform_render};
}

}  // namespace fabricgate::cli
