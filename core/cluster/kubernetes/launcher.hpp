// The Kubernetes launcher. It runs one pod on each node, with an agent that listens on TCP. A single `kubectl exec`
// runs the relay to all the agents.
#pragma once

#include "cluster/kubernetes/kubectl.hpp"
#include "cluster/kubernetes/node_choice.hpp"
#include "cluster/launchers/launcher.hpp"

namespace fabricgate::cluster::kubernetes {

// Returns the nodes that the user wants. This is a callback because the nodes depend on the recipe, which is not known
// when the launcher is created.
using ReadNodeRequest = std::function<NodeRequest(const config::Recipe&)>;

std::unique_ptr<Launcher> make_launcher(Kubectl kubectl, ReadNodeRequest read_node_request,
                                        std::function<void(const std::string&)> progress);

}  // namespace fabricgate::cluster::kubernetes
