#include "recipe/reference.hpp"

#include "fabricgate/text.hpp"
#include "recipe/yaml_file.hpp"

namespace fabricgate {
namespace {

double published_busbw(const Yaml& figures, const Yaml& name) {
  const Yaml figure = figures[name.text()];
  if (!figure) name.refuse("published.yaml has no figure named " + name.text());
  return figure["busbw-gbs"].number();
}

}  // namespace

const GpuReference* References::find_gpu(const std::string& model) const {
  for (const GpuReference& gpu : gpus) {
    if (std::ranges::any_of(gpu.models, [&](const std::string& pattern) { return matches(pattern, model); }))
      return &gpu;
  }
  return nullptr;
}

References read_references(const std::string& folder) {
  const Yaml root = Yaml::load(folder + "/gpus.yaml", "setup.reference");
  root.allow_version(1);
  const Yaml published = Yaml::load(folder + "/published.yaml", "setup.reference");
  published.allow_version(1);
  References references;
  for (const Yaml& entry : root["gpus"].items()) {
    entry.allow_only({"name", "models", "nvlink-gbs", "domain", "nic-gbps-per-gpu"});
    GpuReference& gpu = references.gpus.emplace_back(GpuReference{.name = entry["name"].text()});
    for (const Yaml& model : entry["models"].items()) gpu.models.push_back(model.text());
    if (entry["nvlink-gbs"]) gpu.nvlink_gbs = entry["nvlink-gbs"].number();
    if (const Yaml domain = entry["domain"]) {
      domain.allow_only({"figure", "gpus"});
      gpu.domain_busbw_gbs = published_busbw(published["figures"], domain["figure"]);
      gpu.domain_gpus = static_cast<int>(domain["gpus"].number());
    }
    for (const auto& [fabric, rate] : entry["nic-gbps-per-gpu"].entries()) gpu.nic_gbps_per_gpu[fabric] = rate.number();
  }
  return references;
}

}  // namespace fabricgate
