#include "cluster/kubernetes/node_choice.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "cluster/kubernetes/taints.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "plan/gpu_vendors.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

constexpr const char* gpu_product_label = "nvidia.com/gpu.product";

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
bool should_have_gpus(const Node& node, const GpuVendor& vendor) {
  const auto label = node.labels.find(vendor.gpus.resource + ".present");
  return find_gpus(node, vendor) || node.capacity.contains(vendor.gpus.resource) ||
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

// "h100" is a word of NVIDIA-H100-80GB-HBM3, and "b200" is not one of NVIDIA-GB200. As in AICR, "l40" covers the L40S.
bool is_accelerator(const std::string& accelerator, const std::string& product) {
  const std::string words = "-" + lower(product) + "-";
  return contains(words, "-" + accelerator + "-") || contains(words, "-" + accelerator + "s-");
}

// Whether to choose among the GPU nodes as AICR's own check does. There, a node selector replaces that choice.
bool narrows_like_aicr(const NodeRequest& wanted_nodes) {
  const config::Placement& placement = wanted_nodes.pods.placement;
  return placement.follows_aicr && wanted_nodes.nodes.empty() && placement.node_selector.empty();
}

// The accelerator that the nodes must have, or an empty string. Without NVIDIA's labels, it cannot be told.
std::string required_accelerator(const Cluster& cluster, const NodeRequest& wanted_nodes) {
  const std::string& accelerator = wanted_nodes.pods.placement.accelerator;
  const auto is_labelled = [](const Node& node) { return node.labels.contains(gpu_product_label); };
  const bool applies =
      narrows_like_aicr(wanted_nodes) && accelerator != "any" && std::ranges::any_of(cluster.nodes, is_labelled);
  return applies ? accelerator : "";
}

std::optional<Exclusion> find_other_accelerator(const Node& node, const std::string& accelerator,
                                                const References& references) {
  const std::string product = value_of(node.labels, gpu_product_label);
  if (accelerator.empty() || is_accelerator(accelerator, product)) return std::nullopt;
  // A label that is missing, or names no known GPU, may belong to a node that should be tested.
  if (references.find_gpu(join(split(product, "-"), " ")) == nullptr) {
    return Exclusion{.reason = std::string("its ") + gpu_product_label + " label is " +
                               (product.empty() ? "missing" : product) + ", which does not show that the GPU is " +
                               accelerator,
                     .remedy = "Check the node's driver and GPU Feature Discovery."};
  }
  return Exclusion{.reason = "the GPU is " + product + ", and the recipe's accelerator is " + accelerator,
                   .remedy = "To choose the nodes yourself, give a node selector.",
                   .intended = true};
}

std::optional<Exclusion> find_unwanted(const Node& node, const NodeRequest& wanted_nodes) {
  const config::Placement& placement = wanted_nodes.pods.placement;
  if (!fits_selector(node, placement))
    return Exclusion{.reason = "not matched by the node selector", .remedy = "Widen the selector.", .intended = true};
  if (has(placement.excluded_nodes, node.name))
    return Exclusion{.reason = "excluded by the recipe", .remedy = "Edit the recipe.", .intended = true};
  return std::nullopt;
}

std::optional<Exclusion> find_without_gpus(const Node& node, const GpuVendors& vendors, const GpuVendor& wanted) {
  if (should_have_gpus(node, wanted)) return std::nullopt;
  for (const GpuVendor& other : vendors.known) {
    if (!should_have_gpus(node, other)) continue;
    return Exclusion{.reason = "the GPUs are from " + other.name + ", and this run tests those from " + wanted.name,
                     .remedy = "Test these nodes in a run with --gpu-vendor " + other.name + ".",
                     .intended = true};
  }
  return Exclusion{.reason = "no GPU",
                   .remedy = "To test a node with no GPU, name it with --nodes and use --engine host.",
                   .intended = true};
}

std::optional<Exclusion> find_unusable(const Node& node, const NodeRequest& wanted_nodes, const NodeNeeds& needs) {
  if (!node.ready)
    return Exclusion{.reason = "not Ready", .remedy = "See `kubectl describe node`.", .node_at_fault = true};
  const bool cordoned_off = is_cordoned_off(node, wanted_nodes);
  if (cordoned_off && wanted_nodes.pods.placement.follows_aicr)
    return Exclusion{.reason = "cordoned", .remedy = "Uncordon the node once it is fit for use."};
  if (cordoned_off) {
    return Exclusion{.reason = "cordoned",
                     .remedy = std::string("Uncordon the node, or test it while cordoned with --toleration ") +
                               cordon_key + ":NoSchedule."};
  }
  std::vector<std::string> taints;
  for (const Taint& taint : node.taints) {
    if (taint.key == cordon_key && wanted_nodes.admitted.contains(node.name)) continue;
    if (!is_tolerated(taint, wanted_nodes.pods, !wanted_nodes.nodes.empty()))
      taints.push_back(taint.key + (taint.value.empty() ? "" : "=" + taint.value) + ":" + taint.effect);
  }
  if (!taints.empty())
    return Exclusion{.reason = "tainted " + join(taints), .remedy = "Add --toleration " + join(taints, ",") + "."};
  const std::optional<ResourceKind>& gpu_kind = wanted_nodes.pods.placement.gpu_kind;
  if (needs.gpus && find_gpus(node, needs.vendor) && !find_gpus(node, needs.vendor, gpu_kind)) {
    return Exclusion{.reason = std::string("the recipe's gpuAllocationPolicy asks for GPUs from ") +
                               (gpu_kind == ResourceKind::claim ? "the DRA driver" : "the device plugin") +
                               ", which offers none",
                     .remedy = "Check that component, or correct the recipe."};
  }
  if (needs.gpus && !find_gpus(node, needs.vendor)) {
    return Exclusion{.reason = "no GPU is allocatable",
                     .remedy = "Check the node's driver, and the device plugin for " + needs.vendor.gpus.resource + ".",
                     .node_at_fault = true};
  }
  return std::nullopt;
}

// Returns a resource of the node that another workload is using, if any. The host engine needs no GPU, but a GPU
// workload's traffic would distort its result. So even the host engine uses a node with busy GPUs only if the user
// named the node.
std::optional<Offer> find_busy(const Cluster& cluster, const Node& node, const NodeRequest& wanted_nodes,
                               const NodeNeeds& needs) {
  // A queue holds the pods until the nodes that the user named are free.
  if (wanted_nodes.pods.placement.gang && !wanted_nodes.nodes.empty()) return std::nullopt;
  for (const ResourceKind kind : {ResourceKind::extended, ResourceKind::claim}) {
    if (auto gpus = find_gpus(node, needs.vendor, kind);
        gpus && !gpus->holder.empty() && (needs.gpus || wanted_nodes.nodes.empty()))
      return gpus;
  }
  for (const Resource& resource : needs.resources) {
    for (const Offer& offer : find_offers(cluster, node, resource)) {
      if (!offer.holder.empty()) return offer;
    }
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
      for (const Offer& offer : find_offers(cluster, *node, resource))
        kind += offer.request.name + " " + std::to_string(offer.devices) + " " +
                value_of(node->labels, resource.node_label) + " ";
    }
    ++sizes[kind];
  }
  std::ranges::stable_sort(
      nodes, {}, [&](const Node* node) { return std::tuple(kinds[node].empty(), -sizes[kinds[node]], kinds[node]); });
}

// On EKS, AICR's own check tests one instance type. This keeps the most common one.
void keep_one_instance_type(Nodes& nodes, std::map<Exclusion, Excluded>& left_out) {
  const auto type_of = [](const Node* node) { return value_of(node->labels, instance_type_label); };
  std::map<std::string, int> counts;
  for (const Node* node : nodes) ++counts[type_of(node)];
  if (counts.size() < 2) return;
  const std::string usual =
      type_of(*std::ranges::max_element(nodes, {}, [&](const Node* node) { return counts[type_of(node)]; }));
  if (usual.empty()) return;
  const Exclusion other{.reason = "the instance type is not " + usual + ", and on EKS one type is tested",
                        .remedy = "To test another type, give a node selector."};
  for (const Node* node : nodes) {
    if (type_of(node) != usual) left_out[other].names.push_back(node->name);
  }
  std::erase_if(nodes, [&](const Node* node) { return type_of(node) != usual; });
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

const GpuVendor& gpu_vendor_of(const Cluster& cluster, const NodeRequest& wanted_nodes, bool uses_gpus) {
  const GpuVendors& vendors = wanted_nodes.gpu_vendors;
  if (!vendors.chosen.empty()) return vendors.usual();
  std::map<std::string, std::vector<std::string>> nodes_by_vendor;
  bool must_choose = !wanted_nodes.nodes.empty();
  for (const Node* node : candidates(cluster, wanted_nodes)) {
    if (find_unwanted(*node, wanted_nodes)) continue;
    int on_node = 0;
    for (const GpuVendor& vendor : vendors.known) {
      if (!should_have_gpus(*node, vendor)) continue;
      nodes_by_vendor[vendor.name].push_back(node->name);
      must_choose = must_choose || ++on_node > 1;
    }
  }
  if (uses_gpus && must_choose && nodes_by_vendor.size() > 1) plan::ask_for_gpu_vendor(nodes_by_vendor);
  const auto first = std::ranges::find_if(
      vendors.known, [&](const GpuVendor& vendor) { return nodes_by_vendor.contains(vendor.name); });
  return first != vendors.known.end() ? *first : vendors.usual();
}

bool shows_gpus(const Cluster& cluster, const NodeRequest& wanted_nodes) {
  const GpuVendor& vendor = gpu_vendor_of(cluster, wanted_nodes, false);
  return std::ranges::any_of(candidates(cluster, wanted_nodes), [&](const Node* node) {
    return !find_unwanted(*node, wanted_nodes) && should_have_gpus(*node, vendor);
  });
}

bool is_cordoned_off(const Node& node, const NodeRequest& wanted_nodes) {
  if (!node.cordoned || wanted_nodes.admitted.contains(node.name)) return false;
  return wanted_nodes.pods.placement.follows_aicr ||
         !is_tolerated({cordon_key, "", "NoSchedule"}, wanted_nodes.pods, !wanted_nodes.nodes.empty());
}

NodeChoice choose_nodes(const Cluster& cluster, const NodeRequest& wanted_nodes, const NodeNeeds& needs,
                        const References& references) {
  const config::Placement& placement = wanted_nodes.pods.placement;
  const bool named = !wanted_nodes.nodes.empty();
  const bool unrestricted = !named && placement.node_selector.empty();
  const bool gpu_nodes_only = needs.gpus || (unrestricted && shows_gpus(cluster, wanted_nodes));
  const std::string accelerator = required_accelerator(cluster, wanted_nodes);
  std::map<Exclusion, Excluded> left_out;
  NodeChoice choice;
  Nodes& nodes = choice.nodes;
  for (const Node* node : candidates(cluster, wanted_nodes)) {
    auto exclusion = find_unwanted(*node, wanted_nodes);
    if (!exclusion && gpu_nodes_only) exclusion = find_without_gpus(*node, wanted_nodes.gpu_vendors, needs.vendor);
    if (!exclusion) exclusion = find_other_accelerator(*node, accelerator, references);
    if (!exclusion) exclusion = find_unusable(*node, wanted_nodes, needs);
    if (const auto busy = exclusion ? std::nullopt : find_busy(cluster, *node, wanted_nodes, needs)) {
      const bool gpus =
          busy->request.name == needs.vendor.gpus.resource || busy->request.name == needs.vendor.gpus.device_class;
      exclusion = {"busy, because " + busy->request.name + " is in use",
                   std::string("Wait for that workload to end, or drain the node.") +
                       (gpus ? "" : " To share the NICs with it, give their count under `resources` in a recipe.")};
      left_out[*exclusion].holder = busy->holder;
    }
    if (exclusion) {
      left_out[*exclusion].names.push_back(node->name);
    } else {
      nodes.push_back(node);
    }
  }
  if (narrows_like_aicr(wanted_nodes) && placement.service == "eks") keep_one_instance_type(nodes, left_out);
  for (const auto& [exclusion, excluded] : left_out) {
    choice.findings.push_back(report(exclusion, excluded, named));
    if (exclusion.intended && !named) continue;
    for (const std::string& name : excluded.names) choice.left_out.push_back({name, exclusion.reason});
  }

  // A single node passes without using any fabric. So if problems excluded some nodes, require at least two to remain.
  const bool needs_two = !choice.left_out.empty() && !named && !wanted_nodes.tolerates_shortfalls;
  const auto least = static_cast<std::size_t>(wanted_nodes.count.value_or(needs_two ? 2 : 1));
  if (nodes.size() < least) {
    if (!named || left_out.empty()) {
      choice.findings.push_back(
          {.id = "kubernetes.too-few-nodes"_id,
           .message = std::to_string(nodes.size()) + " of the cluster's " + counted(cluster.nodes.size(), "node") +
                      " can be used" +
                      (wanted_nodes.count ? ", but " + std::to_string(least) + " were requested" : "")});
    }
    nodes.clear();
    return choice;
  }
  const auto most = wanted_nodes.count || named ? wanted_nodes.count : placement.max_nodes;
  // The user asked for any nodes up to this number, so none is missing from the run.
  if (most && !named && std::cmp_greater_equal(nodes.size(), *most)) choice.left_out.clear();
  if (!most || std::cmp_less_equal(nodes.size(), *most)) return choice;
  prefer_alike(cluster, needs, nodes);
  Excluded spare;
  for (; std::cmp_greater(nodes.size(), *most); nodes.pop_back()) spare.names.push_back(nodes.back()->name);
  choice.findings.push_back(report({.reason = "the run is limited to " + counted(*most, "node"),
                                    .remedy = "To test more nodes, raise --num-nodes or the recipe's maxNodes.",
                                    .intended = true},
                                   spare, false));
  return choice;
}

}  // namespace fabricgate::cluster::kubernetes
