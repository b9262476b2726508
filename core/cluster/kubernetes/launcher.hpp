// One pod a node, each with an agent that listens, and one `kubectl exec` that relays for them all.
#pragma once

#include "cluster/kubernetes/kubectl.hpp"
#include "cluster/kubernetes/node_choice.hpp"
#include "cluster/launchers/launcher.hpp"

namespace fabricgate::cluster::kubernetes {

// The recipe arrives only with the request.
using ReadWishes = std::function<NodeRequest(const config::Recipe&)>;

std::unique_ptr<Launcher> make_launcher(Kubectl kubectl, ReadWishes read_node_request,
                                        std::function<void(const std::string&)> progress);

}  // namespace fabricgate::cluster::kubernetes
