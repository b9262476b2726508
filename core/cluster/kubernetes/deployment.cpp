#include "cluster/kubernetes/deployment.hpp"

#include <set>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

using Plugins = std::vector<const config::Plugin*>;
using NamesBy = std::map<std::string, std::vector<std::string>>;

class Planner {
 public:
  Planner(const Cluster& cluster, NodeRequest wanted_nodes, const config::Registry& registry,
          const config::Choices& choices, const Check& check)
      : cluster_(cluster),
        wanted_nodes_(std::move(wanted_nodes)),
        registry_(registry),
        choices_(choices),
        check_(check) {
    // Many clusters add this themselves to a pod that asks for GPUs.
    if (check.engine != Engine::plugin)
      wanted_nodes_.pods.tolerations.push_back({.key = gpu_resource, .effect = "NoSchedule"});
  }

  Deployment plan() {
    nodes_ = choose_nodes(cluster_, wanted_nodes_, needs(), plan_.findings);
    if (failed()) return plan_;
    require_recipe_resources();
    choose_fabric(check_, false);
    // A training job also uses each fabric of another class that all its nodes have.
    std::set<std::string> classes{check_.fabric_class};
    for (const Check& other : all_checks()) {
      if (check_.proves == Check::Proves::no_fallback && classes.insert(other.fabric_class).second) {
        choose_fabric(other, true);
      }
    }
    if (failed()) return plan_;
    for (const Node* node : nodes_) plan_.pods.push_back({node->name, node->architecture, shape_on(*node)});
    for (const auto& [resource, nodes_by_count] : counts_) compare_counts(resource, nodes_by_count);
    if (failed()) plan_.pods.clear();
    return plan_;
  }

 private:
  bool failed() const { return std::ranges::count(plan_.findings, Severity::error, &Finding::severity) != 0; }

  const std::optional<std::vector<config::DeviceRequest>>& stated() const {
    return wanted_nodes_.pods.placement.resources;
  }

  std::vector<Resource> resources_of(const config::Plugin& plugin) const {
    std::vector<Resource> resources = plugin.description().resources;
    if (stated()) std::erase_if(resources, [](const Resource& one) { return one.kind != ResourceKind::domain; });
    return resources;
  }

  NodeNeeds needs() const {
    NodeNeeds needs{.gpus = check_.engine == Engine::nccl};
    const config::Plugin* chosen = choices_.for_check(check_).plugin;
    for (const config::Plugin& plugin : registry_.plugins) {
      if (chosen != nullptr ? &plugin != chosen : plugin.description().class_ != check_.fabric_class) continue;
      std::ranges::copy(resources_of(plugin), std::back_inserter(needs.resources));
    }
    for (const config::DeviceRequest& request : stated().value_or(std::vector<config::DeviceRequest>())) {
      needs.resources.push_back({.kind = request.kind, .name = request.name, .shared = request.count.has_value()});
    }
    return needs;
  }

  // The fabrics that the node's resources point to. One that declares none can only be found from inside.
  Plugins offered(const Node& node, const std::string& fabric_class) const {
    Plugins plugins;
    for (const config::Plugin& plugin : registry_.plugins) {
      const std::vector<Resource> resources = resources_of(plugin);
      const auto there = [&](const Resource& one) { return find_offer(cluster_, node, one).has_value(); };
      if (plugin.description().class_ == fabric_class && !resources.empty() && std::ranges::all_of(resources, there)) {
        plugins.push_back(&plugin);
      }
    }
    return plugins;
  }

  std::string describe_offers(const Node& node, const std::string& fabric_class) const {
    std::vector<std::string> fabrics;
    for (const config::Plugin* plugin : offered(node, fabric_class)) {
      fabrics.push_back(plugin->name() + " (" +
                        find_offer(cluster_, node, resources_of(*plugin).front())->request.name + ")");
    }
    if (!fabrics.empty()) return join(fabrics, " or ");
    const std::vector<std::string> others = other_offers(node);
    return "no fabric of class " + fabric_class + (others.empty() ? "" : ", but " + join(others));
  }

  void report_absent(const std::string& wish, const NamesBy& nodes_by_lack, const std::string& remedy) {
    for (const auto& [lack, names] : nodes_by_lack) {
      // Where all the nodes lack it, the wish is at fault.
      const bool few = 2 * names.size() < nodes_.size();
      plan_.findings.push_back({.id = "fabric.absent"_id,
                                .node = few ? only_node(names) : std::nullopt,
                                .message = wish + ", which is not offered on " + fold_hosts(names, 64) + ": " + lack,
                                .remedy = remedy});
    }
  }

  void require_recipe_resources() {
    for (const config::DeviceRequest& request : stated().value_or(std::vector<config::DeviceRequest>())) {
      const Resource resource{.kind = request.kind, .name = request.name};
      NamesBy nodes_by_lack;
      for (const Node* node : nodes_) {
        const auto offer = find_offer(cluster_, *node, resource);
        if (!offer) {
          const std::string others = join(other_offers(*node));
          nodes_by_lack[describe_lack(cluster_, *node, resource) + (others.empty() ? "" : "; on offer: " + others)]
              .push_back(node->name);
        } else if (offer->devices != 0 && request.count > offer->devices) {
          nodes_by_lack["there are only " + std::to_string(offer->devices)].push_back(node->name);
        }
      }
      const std::string count = request.count ? std::to_string(*request.count) + " of " : "";
      report_absent("the recipe asks for " + count + request.name, nodes_by_lack,
                    "Correct the recipe's resources, or repair the device plugin on those nodes.");
    }
  }

  void require_named(const Choice& choice) {
    NamesBy nodes_by_lack;
    for (const Node* node : nodes_) {
      for (const Resource& resource : resources_of(*choice.plugin)) {
        if (find_offer(cluster_, *node, resource)) continue;
        nodes_by_lack[describe_lack(cluster_, *node, resource) +
                      "; on offer: " + describe_offers(*node, choice.plugin->description().class_)]
            .push_back(node->name);
      }
    }
    report_absent(choice.origin + " asks for " + choice.plugin->name(), nodes_by_lack,
                  "Name the fabric that the nodes have, or use --fabric auto. If the resource has another name here, "
                  "give it under `resources` in a recipe.");
    fabrics_.push_back(choice.plugin);
  }

  void choose_fabric(const Check& check, bool optional) {
    if (const Choice choice = choices_.for_check(check); choice.plugin != nullptr) return require_named(choice);
    Plugins common = offered(*nodes_.front(), check.fabric_class);
    NamesBy nodes_by_offer;
    bool any = false;
    for (const Node* node : nodes_) {
      const Plugins here = offered(*node, check.fabric_class);
      std::erase_if(common, [&](const config::Plugin* plugin) { return !has(here, plugin); });
      any = any || !here.empty();
      nodes_by_offer[describe_offers(*node, check.fabric_class)].push_back(node->name);
    }
    // Where one resource may mean several fabrics, the pods get it and tell which.
    fabrics_.insert(fabrics_.end(), common.begin(), common.end());
    if (common.size() == 1) plan_.detected.push_back(common.front());
    if (!common.empty() || optional) return;
    std::vector<std::string> parts;
    for (const auto& [offer, names] : nodes_by_offer) parts.push_back("on " + fold_hosts(names, 64) + ", " + offer);
    if (any) {
      plan_.findings.push_back(
          {.id = "fabric.mixed"_id,
           .message = "the nodes do not offer one fabric: " + join(parts, "; "),
           .remedy = "Test each kind apart with --node-selector, or repair those that lack theirs."});
    } else {
      fall_back(check.fabric_class, join(parts, "; "));
    }
  }

  // The pods may still find a fabric that needs no resource, so the fallback lends only its image.
  void fall_back(const std::string& fabric_class, const std::string& offers) {
    const config::Plugin* lender = nullptr;
    std::vector<std::string> lacks;
    for (const config::Plugin& plugin : registry_.plugins) {
      if (plugin.description().class_ != fabric_class) continue;
      const std::vector<Resource> resources = resources_of(plugin);
      if (resources.empty() && (lender == nullptr || plugin.description().fallback)) lender = &plugin;
      if (!resources.empty()) lacks.push_back(plugin.name() + ": " + describe_lack(cluster_, *nodes_[0], resources[0]));
    }
    if (lender != nullptr) fabrics_.push_back(lender);
    if (lender != nullptr && stated()) return;
    const bool unclaimed = !other_offers(*nodes_.front()).empty();
    plan_.findings.push_back({.id = lender != nullptr ? "kubernetes.no-devices"_id : "fabric.absent"_id,
                              .severity = lender == nullptr ? Severity::error
                                          : unclaimed       ? Severity::warning
                                                            : Severity::info,
                              .message = "the cluster offers, " + offers + " (" + join(lacks, "; ") + ")",
                              .remedy = "Install the fabric's device plugin or DRA driver, or name its resource under "
                                        "`resources` in a recipe."});
  }

  config::DeviceRequest take(const Node& node, const Offer& offer) {
    if (offer.devices != 0) counts_[offer.request.name][offer.devices].push_back(&node);
    if (offer.unhealthy != 0) {
      plan_.findings.push_back({.id = "kubernetes.unhealthy-devices"_id,
                                .node = node.name,
                                .message = "only " + std::to_string(offer.devices) + " of its " +
                                           std::to_string(offer.devices + offer.unhealthy) + " " + offer.request.name +
                                           " are allocatable"});
    }
    return offer.request;
  }

  PodShape shape_on(const Node& node) {
    PodShape shape = shape_for(wanted_nodes_.pods, {&fabrics_.front()->description()}, node.architecture);
    if (shape.image.empty()) {
      throw Error("input.option"_id, "the plugin " + fabrics_.front()->name() + " names no image", "Give --image.");
    }
    shape.nodes = {node.name};
    shape.excluded_nodes.clear();
    shape.dra_version = cluster_.dra_version;
    shape.devices = stated().value_or(std::vector<config::DeviceRequest>());
    for (config::DeviceRequest& request : shape.devices) {
      // With a count too, the node's devices must be healthy, and as many as its peers'.
      const config::DeviceRequest all = take(node, *find_offer(cluster_, node, {request.kind, request.name}));
      if (!request.count) request = all;
    }
    for (const config::Plugin* fabric : fabrics_) {
      for (const Resource& resource : resources_of(*fabric)) {
        const Offer offer = *find_offer(cluster_, node, resource);
        if (std::ranges::count(shape.devices, offer.request.name, &config::DeviceRequest::name) != 0) continue;
        shape.devices.push_back(take(node, offer));
      }
    }
    if (check_.engine == Engine::nccl) {
      const config::DeviceRequest gpus = take(node, *find_gpus(node));
      shape.gpus = *gpus.count;
      shape.gpus_by_claim = gpus.kind == ResourceKind::claim;
    }
    return shape;
  }

  // The usual count is the norm, and the higher wins a tie. A node of another model is unlike, but not faulty.
  void compare_counts(const std::string& resource, const std::map<int, Nodes, std::greater<>>& nodes_by_count) {
    const auto& [usual, peers] =
        *std::ranges::max_element(nodes_by_count, {}, [](const auto& entry) { return entry.second.size(); });
    const auto model = [](const Node* node) {
      return node->labels.contains(instance_type_label) ? node->labels.at(instance_type_label) : "";
    };
    for (const auto& [count, nodes] : nodes_by_count) {
      if (count == usual) continue;
      std::vector<std::string> names(nodes.size());
      std::ranges::transform(nodes, names.begin(), &Node::name);
      const bool short_of_peers = count < usual && std::ranges::count(nodes, model(peers.front()), model) != 0;
      plan_.findings.push_back({.id = "kubernetes.device-count"_id,
                                .severity = short_of_peers ? Severity::error : Severity::warning,
                                .node = short_of_peers ? only_node(names) : std::nullopt,
                                .message = std::to_string(count) + " of " + resource + " on " + fold_hosts(names, 64) +
                                           ", against " + std::to_string(usual) + " on " +
                                           counted(peers.size(), "other node")});
    }
  }

  const Cluster& cluster_;
  NodeRequest wanted_nodes_;
  const config::Registry& registry_;
  const config::Choices& choices_;
  const Check& check_;
  Nodes nodes_;
  Plugins fabrics_;                                                     // the first gives the image
  std::map<std::string, std::map<int, Nodes, std::greater<>>> counts_;  // by resource
  Deployment plan_;
};

// With no word on the nodes, a plugin's benchmark takes those that have its devices, healthy or not.
Cluster nodes_with_devices(const Cluster& cluster, const NodeRequest& wanted_nodes, const config::Plugin& plugin) {
  std::vector<Resource> resources = plugin.description().resources;
  if (const auto& stated = wanted_nodes.pods.placement.resources) {
    resources.clear();
    for (const config::DeviceRequest& request : *stated)
      resources.push_back({.kind = request.kind, .name = request.name});
  }
  Cluster narrowed = cluster;
  std::erase_if(narrowed.nodes, [&](const Node& node) {
    return std::ranges::none_of(resources, [&](const Resource& resource) {
      return node.capacity.contains(resource.name) || find_offer(cluster, node, resource);
    });
  });
  return narrowed.nodes.empty() ? cluster : narrowed;
}

}  // namespace

Deployment plan_deployment(const Cluster& cluster, const NodeRequest& wanted_nodes, const config::Registry& registry,
                           const config::Choices& choices, const Check& check) {
  if (check.engine != Engine::plugin || !wanted_nodes.nodes.empty() ||
      !wanted_nodes.pods.placement.node_selector.empty())
    return Planner(cluster, wanted_nodes, registry, choices, check).plan();
  const Cluster narrowed = nodes_with_devices(cluster, wanted_nodes, registry.find(check.plugin, check.name));
  return Planner(narrowed, wanted_nodes, registry, choices, check).plan();
}

}  // namespace fabricgate::cluster::kubernetes
