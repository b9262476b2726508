// Reads what a cluster offers from its API server.
#pragma once

#include "cluster/kubernetes/cluster.hpp"
#include "cluster/kubernetes/kubectl.hpp"

namespace fabricgate::cluster::kubernetes {

// Reads one page at a time, because `kubectl get` holds a whole list in memory: over 1 GiB for the pods of 600 nodes.
// Throws Error if a list that the run needs cannot be read.
Cluster fetch_cluster(const Kubectl& kubectl);

// Reads only the nodes, without their DRA devices or the pods that use them.
std::vector<Node> fetch_nodes(const Kubectl& kubectl);

}  // namespace fabricgate::cluster::kubernetes
