#include "cli/commands.hpp"
#include "cli/commands/render_request.hpp"
#include "cli/output.hpp"
#include "fabricgate/json.hpp"

namespace fabricgate::cli {
namespace {

cluster::Json objects_for(const std::string& form, const cluster::Rendering& rendering) {
  if (form == "job") return cluster::job_objects(rendering);
  return form == "mpijob" ? cluster::mpijob_objects(rendering) : cluster::trainjob_objects(rendering);
}

Reply perform_render(const Invocation& invocation) {
  const std::string form = invocation.arguments.one_of("as", {"job", "mpijob", "trainjob", "sbatch"}).value_or("job");
  std::vector<Finding> notes;
  Document document{.workload = render_workload(read_rendering(invocation, form, notes), form)};
  document.result.add(notes);
  return reply_with_listing(invocation, document);
}

}  // namespace

RenderedWorkload render_workload(const cluster::Rendering& rendering, const std::string& form) {
  if (form == "sbatch") return {.name = rendering.pod.name, .script = cluster::sbatch_script(rendering)};
  return {.name = rendering.pod.name, .objects = dump(objects_for(form, rendering))};
}

CliCommand render_command() {
  return {
      .name = "render",
      .summary = "Print a Kubernetes manifest or Slurm script that you start yourself and judge with `analyze`",
      .example = "fabricgate render --as job --fabric roce --num-nodes 2 --gpus-per-node 4 | kubectl apply -f -",
      .options = {"fabric",
                  "gpu-vendor",
                  "recipe",
                  "check",
                  "engine",
                  "nodes",
                  "num-nodes",
                  "partition",
                  "account",
                  "reservation",
                  "srun-arg",
                  "image",
                  "agent-image",
                  "namespace",
                  "node-selector",
                  "toleration",
                  "image-pull-secret",
                  "min-bytes",
                  "max-bytes",
                  "iterations",
                  "ranks-per-node",
                  "env",
                  "timeout",
                  "pod-patch",
                  "gang",
                  "queue",
                  "collective",
                  "cross-rail",
                  "lanes"},
      .own_options = {{"as", "FORM", "the kind of workload: job (the default), mpijob, trainjob or sbatch"},
                      {"name", "NAME", "the name of the workload and its objects; by default a random one"},
                      {"gpus-per-node", "N", "the number of GPUs on each node"},
                      {"devices-per-node", "N",
                       "the number of NICs that each pod requests; overrides the plugin's default"},
                      {"gpus-by-claim", "", "take the GPUs through DRA, not from the device plugin"},
                      {"dra-version", "NAME", "the version of resource.k8s.io: v1 (the default), v1beta2 or v1beta1"},
                      {"arch", "NAME",
                       "the CPU architecture, x86_64 or aarch64; by default the image's paths for both are set"},
                      {"mpirun", "PATH", "the path of mpirun in the image; overrides the plugin's path"},
                      {"benchmark", "PATH",
                       "the path of all_reduce_perf in the image, or of the chosen collective's program; overrides the "
                       "plugin's path"}},
      .formats = {"text", "json"},
      .perform = perform_render};
}

}  // namespace fabricgate::cli
