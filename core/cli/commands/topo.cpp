#include "workflow/topo/topo.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "judge/topology/readers.hpp"

namespace fabricgate::cli {
namespace {

Reply perform_topo(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const auto file = arguments.text("from");
  if (file && arguments.has("root")) refuse_option("from", "it cannot be given with --root");
  topo::Topology topology =
      file ? judge::topology_from_file(*file, invocation.registry.gpu_vendors())
           : workflow::topology_of_node(arguments.text("root"), invocation.registry, installed_references(arguments));
  topo::choose(topology, arguments.list("gpus"), read_nics(arguments));
  return reply_with(invocation, workflow::describe_topology(topology));
}

}  // namespace

CliCommand topo_command() {
  return {.name = "topo",
          .summary = "Show how far each GPU is from each NIC, as NCCL sees it",
          .example = "fabricgate topo --from topo.xml",
          .options = {"root", "nics"},
          .own_options = {{"from", "FILE", "read NCCL's or hwloc's XML, or the output of nvidia-smi topo -m"},
                          {"gpus", "LIST", "treat the devices at these PCI addresses as the GPUs", true}},
          .perform = perform_topo};
}

}  // namespace fabricgate::cli
