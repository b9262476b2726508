#include "model/requirements.hpp"

#include "fabricgate/text.hpp"

namespace fabricgate::inline model {

namespace {

bool any_matches(const std::vector<std::string>& patterns, const std::string& text) {
  return !text.empty() && std::ranges::any_of(patterns, [&](const std::string& one) { return matches(one, text); });
}

}  // namespace

const GpuReference* References::find_gpu(const std::string& model) const {
  const auto found =
      std::ranges::find_if(gpus, [&](const GpuReference& gpu) { return any_matches(gpu.models, model); });
  return found == gpus.end() ? nullptr : &*found;
}

const NicModel* References::find_nic(std::uint32_t vendor, std::uint32_t device) const {
  const auto found = std::ranges::find_if(
      nics, [&](const NicReference& nic) { return nic.vendor == vendor && has(nic.devices, device); });
  return found == nics.end() ? nullptr : &found->model;
}

const Platform* References::find_platform(const NodeFacts& node) const {
  const auto found = std::ranges::find_if(platforms, [&](const Platform& platform) {
    return any_matches(platform.matches, node.product) || any_matches(platform.matches, node.instance_type);
  });
  return found == platforms.end() ? nullptr : &*found;
}

}  // namespace fabricgate::inline model
