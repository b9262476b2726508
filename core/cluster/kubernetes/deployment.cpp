#include "cluster/kubernetes/deployment.hpp"

#include <set>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "cluster/kubernetes/device_counts.hpp"
#include "cluster/kubernetes/fabric_offers.hpp"
#include "cluster/kubernetes/taints.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

using NamesBy = std::map<std::string, std::vector<std::string>>;

class Planner {
 public:
  Planner(const Cluster& cluster, NodeRequest wanted_nodes, const config::Registry& registry,
          const config::Choices& choices, const Check& check)
      : cluster_(cluster),
        wanted_nodes_(std::move(wanted_nodes)),
        registry_(registry),
        choices_(choices),
        check_(check),
        vendor_(gpu_vendor_of(cluster, wanted_nodes_, check.engine == Engine::nccl)),
        offers_{cluster, registry, wanted_nodes_.pods.placement, vendor_, choices.for_check(check)} {
    // Many clusters add this toleration automatically to pods that request GPUs.
    if (check.engine != Engine::plugin)
      wanted_nodes_.pods.tolerations.push_back({.key = vendor_.gpus.resource, .effect = "NoSchedule"});
  }

  Deployment plan() {
    NodeChoice choice = choose_nodes(cluster_, wanted_nodes_, needs(), choices_.requirements->references);
    nodes_ = std::move(choice.nodes);
    plan_ = {.left_out = std::move(choice.left_out), .findings = std::move(choice.findings)};
    plan_.gpu_vendor = vendor_.name;
    if (failed()) return plan_;
    require_recipe_resources();
    choose_fabric(check_, false);
    // Like a training job, the no-fallback check also uses any fabric of another class that all the nodes have.
    std::set<std::string> classes{check_.fabric_class};
    for (const Check& other : all_checks()) {
      if (check_.proves == Check::Proves::no_fallback && classes.insert(other.fabric_class).second) {
        const Check* alike = with_collective(other, check_.collective);
        choose_fabric(alike != nullptr ? *alike : other, true);
      }
    }
    if (failed()) return plan_;
    for (const Node* node : nodes_) plan_.pods.push_back(pod_on(*node));
    std::ranges::move(counts_.compare(nodes_), std::back_inserter(plan_.findings));
    if (failed()) plan_.pods.clear();
    return plan_;
  }

 private:
  bool failed() const {
    if (wanted_nodes_.tolerates_shortfalls) return nodes_.empty() || blocked_;
    return std::ranges::count(plan_.findings, Severity::error, &Finding::severity) != 0;
  }

  // Called after an error about nodes that lack devices. If shortfalls are tolerated, the other nodes go on.
  void go_on_without(const NamesBy& nodes_by_reason) {
    std::map<std::string, std::string> reasons;
    for (const auto& [reason, names] : nodes_by_reason) {
      for (const std::string& name : names) reasons.emplace(name, reason);
    }
    if (reasons.size() == nodes_.size()) blocked_ = true;
    if (blocked_ || !wanted_nodes_.tolerates_shortfalls) return;
    std::erase_if(nodes_, [&](const Node* node) { return reasons.contains(node->name); });
    for (const auto& [name, reason] : reasons) plan_.left_out.push_back({name, reason});
  }

  const std::optional<std::vector<config::DeviceRequest>>& recipe_resources() const {
    return wanted_nodes_.pods.placement.resources;
  }

  NodeNeeds needs() const {
    NodeNeeds needs{.vendor = vendor_, .gpus = check_.engine == Engine::nccl};
    const config::Plugin* chosen = choices_.for_check(check_).plugin;
    for (const config::Plugin& plugin : registry_.plugins) {
      if (chosen != nullptr ? &plugin != chosen : plugin.description().class_ != check_.fabric_class) continue;
      std::ranges::copy(offers_.declared_by(plugin), std::back_inserter(needs.resources));
    }
    for (const config::DeviceRequest& request : recipe_resources().value_or(std::vector<config::DeviceRequest>())) {
      needs.resources.push_back({.kind = request.kind, .name = request.name, .shared = request.count.has_value()});
    }
    return needs;
  }

  void report_absent(const std::string& requirement, const NamesBy& nodes_by_reason, const std::string& remedy) {
    for (const auto& [reason, names] : nodes_by_reason) {
      // Blame a node only if most nodes have the resource. Otherwise the request is probably wrong.
      const bool few = 2 * names.size() < nodes_.size();
      plan_.findings.push_back(
          {.id = "fabric.absent"_id,
           .node = few ? only_node(names) : std::nullopt,
           .message = requirement + ", which is not offered on " + fold_hosts(names, 64) + ": " + reason,
           .remedy = remedy});
    }
    go_on_without(nodes_by_reason);
  }

  void require_recipe_resources() {
    for (const config::DeviceRequest& request : recipe_resources().value_or(std::vector<config::DeviceRequest>())) {
      const Resource resource{.kind = request.kind, .name = request.name};
      NamesBy nodes_by_reason;
      for (const Node* node : nodes_) {
        const std::vector<Offer> found = find_offers(cluster_, *node, resource);
        if (found.empty()) {
          const std::string others = join(other_offers(*node, vendor_));
          nodes_by_reason[describe_missing(cluster_, *node, resource) +
                          (others.empty() ? "" : "; available: " + others)]
              .push_back(node->name);
        } else if (const int devices = found.front().devices; devices != 0 && request.count > devices) {
          nodes_by_reason["each node has only " + std::to_string(devices)].push_back(node->name);
        }
      }
      const std::string count = request.count ? std::to_string(*request.count) + " of " : "";
      report_absent("the recipe asks for " + count + request.name, nodes_by_reason,
                    "Correct the recipe's resources, or repair the device plugin on those nodes.");
    }
  }

  void require_named(const Choice& choice) {
    NamesBy nodes_by_reason;
    for (const Node* node : nodes_) {
      for (const std::string& reason : offers_.find_lacking(*node, *choice.plugin))
        nodes_by_reason[reason + "; available: " + offers_.describe(*node, choice.plugin->description().class_)]
            .push_back(node->name);
    }
    report_absent(choice.origin + " asks for " + choice.plugin->name(), nodes_by_reason,
                  "Name the fabric that the nodes have, or use --fabric auto. If the resource has another name here, "
                  "give it under `resources` in a recipe.");
    fabrics_.push_back(choice.plugin);
  }

  void choose_fabric(const Check& check, bool optional) {
    if (const Choice choice = choices_.for_check(check); choice.plugin != nullptr) return require_named(choice);
    Plugins common = offers_.on(*nodes_.front(), check.fabric_class);
    NamesBy nodes_by_offer;
    bool any = false;
    for (const Node* node : nodes_) {
      const Plugins here = offers_.on(*node, check.fabric_class);
      std::erase_if(common, [&](const config::Plugin* plugin) { return !has(here, plugin); });
      any = any || !here.empty();
      nodes_by_offer[offers_.describe(*node, check.fabric_class)].push_back(node->name);
    }
    if (optional) std::erase_if(common, [&](const config::Plugin* plugin) { return lacks_domain_kind(*plugin); });
    // If several fabrics use the same resource, the pods request that resource, and the fabric is detected later from
    // inside the pods. Only a pod can tell, too, whether a node has what sets a fabric apart from the one it refines.
    fabrics_.insert(fabrics_.end(), common.begin(), common.end());
    if (common.size() == 1 && common.front()->description().refines.empty()) plan_.detected.push_back(common.front());
    if (!common.empty() || optional) return;
    std::vector<std::string> parts;
    for (const auto& [offer, names] : nodes_by_offer) parts.push_back("on " + fold_hosts(names, 64) + ", " + offer);
    if (any) {
      plan_.findings.push_back({.id = "fabric.mixed"_id,
                                .message = "the nodes do not all offer the same fabric: " + join(parts, "; "),
                                .remedy = "Test each group of nodes separately with --node-selector, or repair the "
                                          "nodes whose fabric is missing."});
      go_on_with_most(check, nodes_by_offer);
    } else {
      fall_back(check.fabric_class, join(parts, "; "));
    }
  }

  // Keeps the largest group of nodes that offer the same fabric, if shortfalls are tolerated.
  void go_on_with_most(const Check& check, NamesBy nodes_by_offer) {
    if (blocked_ || !wanted_nodes_.tolerates_shortfalls) return;
    nodes_by_offer.erase(std::ranges::max_element(nodes_by_offer, {}, [&](const auto& group) {
      const Node& node = **std::ranges::find(nodes_, group.second.front(), &Node::name);
      return offers_.on(node, check.fabric_class).empty() ? 0 : group.second.size();
    }));
    NamesBy nodes_by_reason;
    for (const auto& [offer, names] : nodes_by_offer) nodes_by_reason["it offers " + offer] = names;
    go_on_without(nodes_by_reason);
    choose_fabric(check, false);
  }

  // Nodes can have a domain's label although the driver that defines the domain's kind is not installed.
  bool lacks_domain_kind(const config::Plugin& plugin) {
    for (const Resource& resource : plugin.description().resources) {
      if (resource.kind != ResourceKind::domain) continue;
      const std::string api = api_version_of(resource.manifest);
      if (!contains(api, "/") || cluster_.api_versions.contains(api)) continue;
      plan_.findings.push_back({.id = "kubernetes.no-kind"_id,
                                .severity = Severity::warning,
                                .message = "the check runs without " + plugin.name() + ": the nodes have the label " +
                                           resource.node_label + ", but the cluster does not serve " + api,
                                .remedy = "To use that fabric too, install the driver that defines this API."});
      return true;
    }
    return false;
  }

  // Called when no node offers a fabric's resources. The pods may still detect a fabric that needs no resources, so the
  // fallback plugin is used only to choose the image.
  void fall_back(const std::string& fabric_class, const std::string& offers) {
    const config::Plugin* image_plugin = nullptr;
    std::vector<std::string> reasons;
    for (const config::Plugin& plugin : registry_.plugins) {
      if (plugin.description().class_ != fabric_class) continue;
      const std::vector<Resource> resources = offers_.declared_by(plugin);
      if (resources.empty() && !plugin.adds_to_pods() && (image_plugin == nullptr || plugin.description().fallback))
        image_plugin = &plugin;
      if (!resources.empty())
        reasons.push_back(plugin.name() + ": " + describe_missing(cluster_, *nodes_[0], resources[0]));
    }
    if (image_plugin != nullptr) fabrics_.push_back(image_plugin);
    blocked_ = blocked_ || image_plugin == nullptr;
    if (image_plugin != nullptr && recipe_resources()) return;
    const bool unclaimed = !other_offers(*nodes_.front(), vendor_).empty();
    plan_.findings.push_back({.id = image_plugin != nullptr ? "kubernetes.no-devices"_id : "fabric.absent"_id,
                              .severity = image_plugin == nullptr ? Severity::error
                                          : unclaimed             ? Severity::warning
                                                                  : Severity::info,
                              .message = "the nodes offer no fabric devices that a plugin knows: " + offers + " (" +
                                         join(reasons, "; ") + ")",
                              .remedy = "Install the fabric's device plugin or DRA driver, or name its resource under "
                                        "`resources` in a recipe."});
  }

  config::DeviceRequest take(const Node& node, const Offer& offer) {
    counts_.add(node, offer);
    return offer.request;
  }

  PodShape shape_on(const Node& node) {
    const Image& image = image_for(fabrics_.front()->description(), vendor_, check_.engine);
    PodShape shape = shape_for(wanted_nodes_.pods, image, {}, node.architecture);
    if (shape.image.empty()) {
      throw Error("input.option"_id, "the plugin " + fabrics_.front()->name() + " names no image", "Give --image.");
    }
    shape.nodes = {node.name};
    shape.excluded_nodes.clear();
    if (wanted_nodes_.admitted.contains(node.name))
      shape.tolerations.push_back({.key = cordon_key, .effect = "NoSchedule"});
    shape.dra_version = cluster_.dra_version;
    shape.devices = recipe_resources().value_or(std::vector<config::DeviceRequest>());
    for (config::DeviceRequest& request : shape.devices) {
      // Even if the recipe gives a count, check that the node's devices are healthy, and that the node has as many as
      // the other nodes.
      const config::DeviceRequest all = take(node, find_offers(cluster_, node, {request.kind, request.name}).front());
      if (!request.count) request = all;
    }
    Plugins plugins = fabrics_;
    if (check_.engine == Engine::nccl && vendor_.plugin != nullptr) plugins.push_back(vendor_.plugin);
    for (const config::Plugin* plugin : plugins) {
      const PodAdditions additions = offers_.additions(node, *plugin);
      add_to_pod(additions, shape);
      for (const Resource& resource : additions.resources) {
        for (const Offer& offer : find_offers(cluster_, node, resource)) {
          if (std::ranges::count(shape.devices, offer.request.name, &config::DeviceRequest::name) == 0)
            shape.devices.push_back(take(node, offer));
        }
      }
    }
    if (check_.engine == Engine::nccl) {
      shape.gpu_source = take(node, *find_gpus(node, vendor_, wanted_nodes_.pods.placement.gpu_kind));
      shape.gpus = *shape.gpu_source.count;
    }
    return shape;
  }

  PlannedPod pod_on(const Node& node) {
    PlannedPod pod{.node = node.name, .architecture = node.architecture, .shape = shape_on(node)};
    const Description& fabric = fabrics_.front()->description();
    const auto is_device = [](const auto& one) { return one.kind != ResourceKind::domain; };
    const auto first = std::ranges::find_if(pod.shape.devices, is_device);
    // A plugin's own benchmark may use devices that are not NICs.
    if (first != pod.shape.devices.end() && !fabric.benchmark && std::ranges::any_of(fabric.resources, is_device))
      pod.fabric_devices = *first;
    return pod;
  }

  const Cluster& cluster_;
  NodeRequest wanted_nodes_;
  const config::Registry& registry_;
  const config::Choices& choices_;
  const Check& check_;
  const GpuVendor& vendor_;
  FabricOffers offers_;
  Nodes nodes_;
  Plugins fabrics_;  // the first plugin supplies the image
  DeviceCounts counts_;
  Deployment plan_;
  bool blocked_ = false;  // no node can go on
};

// If the user selected no nodes, a plugin's benchmark runs on the nodes that have the plugin's devices, healthy or not.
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
      return node.capacity.contains(resource.name) || !find_offers(cluster, node, resource).empty();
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
