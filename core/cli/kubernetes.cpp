#include "base/host_list.hpp"
#include "cli/cluster_options.hpp"
#include "cli/launchers.hpp"
#include "cluster/kubernetes/launcher.hpp"

namespace fabricgate::cli {

std::unique_ptr<cluster::Launcher> make_kubernetes_launcher(const Invocation& invocation, Loop& loop,
                                                            const ShowProgress& progress) {
  const Arguments& arguments = invocation.arguments;
  cluster::kubernetes::Wishes wishes{.count = arguments.count("num-nodes", max_hosts)};
  if (const auto nodes = arguments.text("nodes")) wishes.nodes = expand_hosts(*nodes);
  if (!wishes.nodes.empty() && wishes.count > static_cast<int>(wishes.nodes.size())) {
    Arguments::refuse("num-nodes", "it is above the number of nodes named");
  }
  const cluster::kubernetes::Access access{arguments.text("kubeconfig").value_or(""),
                                           arguments.text("context").value_or(""),
                                           arguments.text("namespace").value_or("")};
  const auto read_wishes = [&arguments, wishes](const config::Recipe& recipe) {
    cluster::kubernetes::Wishes all = wishes;
    all.pods = read_cluster_options(arguments, recipe);
    return all;
  };
  return cluster::kubernetes::make_launcher({loop, access}, read_wishes, progress);
}

}  // namespace fabricgate::cli
