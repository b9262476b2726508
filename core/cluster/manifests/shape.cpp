#include "cluster/manifests/shape.hpp"

#include "config/plugins/plugin.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {
namespace {

// If the architecture is unknown, *PATH variables get the folders of every architecture. Folders that the image lacks
// do no harm.
Env image_env(const Image& image, const std::string& architecture) {
  if (!architecture.empty()) return image.env.contains(architecture) ? image.env.at(architecture) : Env();
  Env merged;
  for (const auto& [any_architecture, env] : image.env) {
    for (const auto& [name, value] : env) {
      if (merged.emplace(name, value).second || !name.ends_with("PATH")) continue;
      for (const std::string& folder : split(value, ":")) {
        if (!has(split(merged[name], ":"), folder)) merged[name] += ":" + folder;
      }
    }
  }
  return merged;
}

}  // namespace

const Image& image_for(const Description& fabric, const GpuVendor& vendor, Engine engine) {
  return engine == Engine::nccl && vendor.plugin != nullptr ? vendor.plugin->description().image : fabric.image;
}

PodShape shape_for(const ClusterOptions& options, const Image& image, const std::vector<const Description*>& fabrics,
                   const std::string& architecture) {
  const config::Placement& placement = options.placement;
  PodShape shape{.namespace_ = options.namespace_,
                 .annotations = placement.annotations,
                 .image = options.image.empty() ? image.reference : options.image,
                 .agent_image = options.agent_image,
                 .devices = placement.resources.value_or(std::vector<config::DeviceRequest>()),
                 .host_paths = placement.host_paths,
                 .node_selector = placement.node_selector,
                 .excluded_nodes = placement.excluded_nodes,
                 .tolerations = options.tolerations,
                 .pull_secrets = options.pull_secrets,
                 .gang = placement.gang,
                 .queue = placement.queue,
                 .patches = placement.patches};
  if (shape.image == image.reference) shape.env = image_env(image, architecture);
  for (const Description* fabric : fabrics) {
    for (const Resource& resource : fabric->resources) {
      if (placement.resources && resource.kind != ResourceKind::domain) continue;
      shape.devices.push_back({.kind = resource.kind, .name = resource.name, .manifest = resource.manifest});
    }
  }
  return shape;
}

void add_to_pod(const PodAdditions& additions, PodShape& shape) {
  shape.annotations.insert(additions.annotations.begin(), additions.annotations.end());
  for (const auto& [name, value] : additions.env) {
    if (!shape.env.emplace(name, value).second && name.ends_with("PATH")) shape.env[name] += ":" + value;
  }
  for (const PodSidecar& sidecar : additions.sidecars) {
    if (std::ranges::count(shape.sidecars, sidecar.name, &PodSidecar::name) == 0) shape.sidecars.push_back(sidecar);
  }
  for (const PodMount& one : additions.mounts) {
    if (std::ranges::count(shape.host_paths, one.mount, &config::HostPath::mount) == 0)
      shape.host_paths.push_back({one.path, one.mount, one.writable});
  }
  for (const std::string& capability : additions.capabilities) {
    if (!has(shape.capabilities, capability)) shape.capabilities.push_back(capability);
  }
}

}  // namespace fabricgate::cluster
