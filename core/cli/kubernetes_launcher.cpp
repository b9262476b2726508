#include "base/host_list.hpp"
#include "cli/cluster_options.hpp"
#include "cli/launchers.hpp"
#include "cluster/kubernetes/launcher.hpp"

namespace fabricgate::cli {

std::unique_ptr<cluster::Launcher> make_kubernetes_launcher(const Arguments& arguments, Loop& loop,
                                                            const workflow::ShowProgress& progress) {
  cluster::kubernetes::NodeRequest wanted_nodes{.count = arguments.count("num-nodes", max_hosts)};
  if (const auto nodes = arguments.text("nodes")) wanted_nodes.nodes = expand_hosts(*nodes);
  if (!wanted_nodes.nodes.empty() && wanted_nodes.count > static_cast<int>(wanted_nodes.nodes.size())) {
    refuse_option("num-nodes", "it is above the number of nodes named");
  }
  const cluster::kubernetes::Access access{arguments.text("kubeconfig").value_or(""),
                                           arguments.text("context").value_or(""),
                                           arguments.text("namespace").value_or("")};
  const auto read_node_request = [&arguments, wanted_nodes](const config::Recipe& recipe) {
    cluster::kubernetes::NodeRequest all = wanted_nodes;
    all.pods = read_cluster_options(arguments, recipe);
    return all;
  };
  return cluster::kubernetes::make_launcher({loop, access}, read_node_request, progress);
}

}  // namespace fabricgate::cli
