#include "cluster/kubernetes/node_choice.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

struct Exclusion {
  std::string reason;
  std::string remedy;
  bool intended = false;  // the node is outside the run's scope, so leaving it out is expected
  bool node_at_fault = false;
  auto operator<=>(const Exclusion&) const = default;
};

struct Excluded {
  std::vector<std::string> names;
  std::string holder;
};

// A node whose device plugin has died still has the GPU label, and still lists the resource with a count of 0.
bool should_have_gpus(const Node& node) {
  const auto label = node.labels.find(std::string(gpu_resource) + ".present");
  return find_gpus(node) || node.capacity.contains(gpu_resource) ||
         (label != node.labels.end() && label->second == "true");
}

bool fits_selector(const Node& node, const config::Placement& placement) {
  return std::ranges::includes(node.labels, placement.node_selector);
}

Nodes candidates(const Cluster& cluster, const NodeRequest& wanted_nodes) {
  Nodes nodes;
  if (wanted_nodes.nodes.empty()) {
    for (const Node& node : cluster.nodes) nodes.push_back(&node);
  }
  for (const std::string& name : wanted_nodes.nodes) {
    const auto found = std::ranges::find(cluster.nodes, name, &Node::name);
    if (found == cluster.nodes.end()) {
      std::vector<std::string> known(cluster.nodes.size());
      std::ranges::transform(cluster.nodes, known.begin(), &Node::name);
      throw Error("input.nodes"_id,
                  "--nodes names \"" + name + "\", which is not in the cluster. Its nodes are " + fold_hosts(known),
                  "Give names as `kubectl get nodes` shows them, and check --context.");
    }
    nodes.push_back(&*found);
  }
  return nodes;
}

bool tolerates(const Toleration& toleration, const Taint& taint) {
  return (toleration.key.empty() || toleration.key == taint.key) &&
         toleration.value.value_or(taint.value) == taint.value &&
         (toleration.effect.empty() || toleration.effect == taint.effect);
}

std::optional<Exclusion> find_unwanted(const Node& node, const NodeRequest& wanted_nodes, bool gpu_nodes_only) {
  const config::Placement& placement = wanted_nodes.pods.placement;
  if (!fits_selector(node, placement))
    return Exclusion{.reason = "not matched by the node selector", .remedy = "Widen the selector.", .intended = true};
  if (has(placement.excluded_nodes, node.name))
    return Exclusion{.reason = "excluded by the recipe", .remedy = "Edit the recipe.", .intended = true};
  if (gpu_nodes_only && !should_have_gpus(node)) {
    return Exclusion{.reason = "no GPU",
                     .remedy = "To test a node with no GPU, name it with --nodes and use --engine host.",
                     .intended = true};
  }
  return std::nullopt;
}

std::optional<Exclusion> find_unusable(const Node& node, const NodeRequest& wanted_nodes, bool needs_gpus) {
  if (!node.ready)
    return Exclusion{.reason = "not Ready", .remedy = "See `kubectl describe node`.", .node_at_fault = true};
  const auto tolerated = [&](const Taint& taint) {
    return taint.effect == "PreferNoSchedule" ||
           std::ranges::any_of(wanted_nodes.pods.tolerations,
                               [&](const Toleration& one) { return tolerates(one, taint); });
  };
  const Taint cordon{"node.kubernetes.io/unschedulable", "", "NoSchedule"};
  if (node.cordoned && !tolerated(cordon)) {
    return Exclusion{
        .reason = "cordoned",
        .remedy = "Uncordon the node, or test it while cordoned with --toleration " + cordon.key + ":NoSchedule."};
  }
  if (const auto taint = std::ranges::find_if_not(node.taints, tolerated); taint != node.taints.end()) {
    const std::string words = taint->key + (taint->value.empty() ? "" : "=" + taint->value) + ":" + taint->effect;
    return Exclusion{.reason = "tainted " + words, .remedy = "Add --toleration " + words + "."};
  }
  if (needs_gpus && !find_gpus(node)) {
    return Exclusion{.reason = "no GPU is allocatable",
                     .remedy = "Check the node's driver and NVIDIA's device plugin.",
                     .node_at_fault = true};
  }
  return std::nullopt;
}

// Returns a resource of the node that another workload is using, if any. The host engine needs no GPU, but a GPU
// workload's traffic would distort its result. So even the host engine uses a node with busy GPUs only if the user
// named the node.
std::optional<Offer> find_busy(const Cluster& cluster, const Node& node, const NodeRequest& wanted_nodes,
                               const NodeNeeds& needs) {
  if (auto gpus = find_gpus(node); gpus && !gpus->holder.empty() && (needs.gpus || wanted_nodes.nodes.empty()))
    return gpus;
  for (const Resource& resource : needs.resources) {
    if (auto offer = find_offer(cluster, node, resource); offer && !offer->holder.empty()) return offer;
  }
  return std::nullopt;
}

// Sorts the best nodes to the front. Nodes that offer a needed resource come first. Among them, the largest group with
// the same device counts and the same domain (such as an NVLink clique) comes first.
void prefer_alike(const Cluster& cluster, const NodeNeeds& needs, Nodes& nodes) {
  std::map<const Node*, std::string> kinds;
  std::map<std::string, int> sizes;
  for (const Node* node : nodes) {
    std::string& kind = kinds[node];
    for (const Resource& resource : needs.resources) {
      const auto offer = find_offer(cluster, *node, resource);
      if (!offer) continue;
      kind += offer->request.name + " " + std::to_string(offer->devices) + " ";
      if (node->labels.contains(resource.node_label)) kind += node->labels.at(resource.node_label) + " ";
    }
    ++sizes[kind];
  }
  std::ranges::stable_sort(
      nodes, {}, [&](const Node* node) { return std::tuple(kinds[node].empty(), -sizes[kinds[node]], kinds[node]); });
}

Finding report(const Exclusion& exclusion, const Excluded& excluded, bool required) {
  const bool one = excluded.names.size() == 1;
  const std::string holder = excluded.holder.empty() ? "" : (one ? " by " : ", for example by ") + excluded.holder;
  const Severity unless_required = exclusion.intended ? Severity::info : Severity::warning;
  return {.id = required ? "kubernetes.node-unusable"_id : "kubernetes.left-out"_id,
          .severity = required ? Severity::error : unless_required,
          .node = exclusion.node_at_fault ? only_node(excluded.names) : std::nullopt,
          .message = fold_hosts(excluded.names, exclusion.intended ? 16 : 512) +
                     (required ? " cannot be used: " : " left out: ") + exclusion.reason + holder,
          .remedy = exclusion.remedy};
}

}  // namespace

std::optional<std::string> only_node(const std::vector<std::string>& names) {
  return names.size() == 1 ? std::optional(names.front()) : std::nullopt;
}

bool shows_gpus(const Cluster& cluster, const NodeRequest& wanted_nodes) {
  return std::ranges::any_of(candidates(cluster, wanted_nodes), [&](const Node* node) {
    return !find_unwanted(*node, wanted_nodes, false) && should_have_gpus(*node);
  });
}

Nodes choose_nodes(const Cluster& cluster, const NodeRequest& wanted_nodes, const NodeNeeds& needs,
                   std::vector<Finding>& findings) {
  const bool named = !wanted_nodes.nodes.empty();
  const bool unrestricted = !named && wanted_nodes.pods.placement.node_selector.empty();
  const bool gpu_nodes_only = needs.gpus || (unrestricted && shows_gpus(cluster, wanted_nodes));
  std::map<Exclusion, Excluded> left_out;
  Nodes nodes;
  for (const Node* node : candidates(cluster, wanted_nodes)) {
    auto exclusion = find_unwanted(*node, wanted_nodes, gpu_nodes_only);
    if (!exclusion) exclusion = find_unusable(*node, wanted_nodes, needs.gpus);
    if (const auto busy = exclusion ? std::nullopt : find_busy(cluster, *node, wanted_nodes, needs)) {
      exclusion = {"busy, because " + busy->request.name + " is in use",
                   "Wait for that workload to end, or drain the node."};
      left_out[*exclusion].holder = busy->holder;
    }
    if (exclusion) {
      left_out[*exclusion].names.push_back(node->name);
    } else {
      nodes.push_back(node);
    }
  }
  for (const auto& [exclusion, excluded] : left_out) findings.push_back(report(exclusion, excluded, named));

  // A single node passes without using any fabric. So if problems excluded some nodes, require at least two to remain.
  const bool narrowed = std::ranges::count(findings, Severity::warning, &Finding::severity) != 0;
  const auto least = static_cast<std::size_t>(wanted_nodes.count.value_or(narrowed ? 2 : 1));
  if (nodes.size() < least) {
    if (named && !left_out.empty()) return {};
    findings.push_back({.id = "kubernetes.too-few-nodes"_id,
                        .message = std::to_string(nodes.size()) + " of the cluster's " +
                                   counted(cluster.nodes.size(), "node") + " can be used" +
                                   (wanted_nodes.count ? ", but " + std::to_string(least) + " were requested" : "")});
    return {};
  }
  const auto most = wanted_nodes.count || named ? wanted_nodes.count : wanted_nodes.pods.placement.max_nodes;
  if (!most || std::cmp_less_equal(nodes.size(), *most)) return nodes;
  prefer_alike(cluster, needs, nodes);
  Excluded spare;
  for (; std::cmp_greater(nodes.size(), *most); nodes.pop_back()) spare.names.push_back(nodes.back()->name);
  findings.push_back(report({.reason = "the run is limited to " + counted(*most, "node"),
                             .remedy = "To test more nodes, raise --num-nodes or the recipe's maxNodes.",
                             .intended = true},
                            spare, false));
  return nodes;
}

}  // namespace fabricgate::cluster::kubernetes
