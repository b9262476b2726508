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
  bool intended = false;  // the run was never meant to cover the node
  bool node_at_fault = false;
  auto operator<=>(const Exclusion&) const = default;
};

struct Excluded {
  std::vector<std::string> names;
  std::string holder;
};

// Where the device plugin has died, the resource stays with a count of 0, and the label stays too.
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
                  "--nodes names \"" + name + "\", which the cluster lacks; it has " + fold_hosts(known),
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
  if (!fits_selector(node, placement)) return {{"not matched by the node selector", "Widen the selector.", true}};
  if (has(placement.excluded_nodes, node.name)) return {{"excluded by the recipe", "Edit the recipe.", true}};
  if (gpu_nodes_only && !should_have_gpus(node)) {
    return {{"no GPU", "To test a node with no GPU, name it with --nodes and use --engine host.", true}};
  }
  return std::nullopt;
}

std::optional<Exclusion> find_unusable(const Node& node, const NodeRequest& wanted_nodes, bool needs_gpus) {
  if (!node.ready) return {{"not Ready", "See `kubectl describe node`.", false, true}};
  const auto tolerated = [&](const Taint& taint) {
    return taint.effect == "PreferNoSchedule" ||
           std::ranges::any_of(wanted_nodes.pods.tolerations,
                               [&](const Toleration& one) { return tolerates(one, taint); });
  };
  const Taint cordon{"node.kubernetes.io/unschedulable", "", "NoSchedule"};
  if (node.cordoned && !tolerated(cordon)) {
    return {{"cordoned", "Uncordon it, or test it as it is with --toleration " + cordon.key + ":NoSchedule."}};
  }
  if (const auto taint = std::ranges::find_if_not(node.taints, tolerated); taint != node.taints.end()) {
    const std::string words = taint->key + (taint->value.empty() ? "" : "=" + taint->value) + ":" + taint->effect;
    return {{"tainted " + words, "Add --toleration " + words + "."}};
  }
  if (needs_gpus && !find_gpus(node)) {
    return {{"no GPU is allocatable", "Check the node's driver and NVIDIA's device plugin.", false, true}};
  }
  return std::nullopt;
}

// A job's traffic would also spoil a figure of the host engine, so a node with busy GPUs is taken only by name.
std::optional<Offer> find_busy(const Cluster& cluster, const Node& node, const NodeRequest& wanted_nodes,
                               const NodeNeeds& needs) {
  if (auto gpus = find_gpus(node); gpus && !gpus->holder.empty() && (needs.gpus || wanted_nodes.nodes.empty()))
    return gpus;
  for (const Resource& resource : needs.resources) {
    if (auto offer = find_offer(cluster, node, resource); offer && !offer->holder.empty()) return offer;
  }
  return std::nullopt;
}

// Puts the nodes that offer something first, and of those the largest group that is alike and in one domain.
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
  const std::string holder = excluded.holder.empty() ? "" : (one ? ", by " : ", among others by ") + excluded.holder;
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
  const bool unguided = !named && wanted_nodes.pods.placement.node_selector.empty();
  const bool gpu_nodes_only = needs.gpus || (unguided && shows_gpus(cluster, wanted_nodes));
  std::map<Exclusion, Excluded> left_out;
  Nodes nodes;
  for (const Node* node : candidates(cluster, wanted_nodes)) {
    auto exclusion = find_unwanted(*node, wanted_nodes, gpu_nodes_only);
    if (!exclusion) exclusion = find_unusable(*node, wanted_nodes, needs.gpus);
    if (const auto busy = exclusion ? std::nullopt : find_busy(cluster, *node, wanted_nodes, needs)) {
      exclusion = {"busy, with " + busy->request.name + " taken", "Wait for that workload to end, or drain the node."};
      left_out[*exclusion].holder = busy->holder;
    }
    if (exclusion) {
      left_out[*exclusion].names.push_back(node->name);
    } else {
      nodes.push_back(node);
    }
  }
  for (const auto& [exclusion, excluded] : left_out) findings.push_back(report(exclusion, excluded, named));

  // One node passes without crossing any fabric, so faults must not quietly narrow a run to that.
  const bool narrowed = std::ranges::count(findings, Severity::warning, &Finding::severity) != 0;
  const auto least = static_cast<std::size_t>(wanted_nodes.count.value_or(narrowed ? 2 : 1));
  if (nodes.size() < least) {
    if (named && !left_out.empty()) return {};
    findings.push_back({.id = "kubernetes.too-few-nodes"_id,
                        .message = counted(nodes.size(), "node") + " of " + std::to_string(cluster.nodes.size()) +
                                   " can be used" +
                                   (wanted_nodes.count ? ", and " + std::to_string(least) + " are asked for" : "")});
    return {};
  }
  const auto most = wanted_nodes.count || named ? wanted_nodes.count : wanted_nodes.pods.placement.max_nodes;
  if (!most || std::cmp_less_equal(nodes.size(), *most)) return nodes;
  prefer_alike(cluster, needs, nodes);
  Excluded spare;
  for (; std::cmp_greater(nodes.size(), *most); nodes.pop_back()) spare.names.push_back(nodes.back()->name);
  findings.push_back(
      report({"beyond the " + counted(*most, "node") + " asked for", "Ask for more.", true}, spare, false));
  return nodes;
}

}  // namespace fabricgate::cluster::kubernetes
