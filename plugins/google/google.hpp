// What the gib and tcpxo plugins share: GKE's labels and networks, and the checker of NCCL's settings.
#pragma once

#include "fabricgate/evidence.hpp"
#include "fabricgate/images.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/pod.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::google {

inline PodMount driver_mount() {
  return {"/home/kubernetes/bin/nvidia", "/usr/local/nvidia"};
}

// The parts of a description that both fabrics share.
inline Description description(const std::vector<std::string>& more_fixed) {
  Description shared{
      .class_ = "net",
      .image = ngc_image(),
      .forbidden_banners = {"Using network Socket", "via NET/Socket"},
      .diagnoses = {{.id = "google.config-enforced",
                     .patterns = {"NCCL/NET (shim) mismatch enforced"},
                     .symptom = "Google's config checker ended the job",
                     .cause = "the variable in this line differs from the value that the checker enforces",
                     .confirmed = true,
                     .remedy = "Remove that setting from the job and from nccl.conf. Source the node's own "
                               "set_nccl_env.sh (gIB) or nccl-env-profile.sh (TCPXO), and do not copy values from it."},
                    // fabricgate forces Ring itself, for its floor.
                    {.id = "google.config-ring",
                     .role = Role::harmless,
                     .patterns = {"mismatch recommended: NCCL_ALGO=Ring ("}},
                    {.id = "google.config-recommended",
                     .role = Role::notice,
                     .patterns = {"NCCL/NET (shim) mismatch recommended"},
                     .symptom = "a variable differs from the value that Google's config checker recommends",
                     .cause = "the job or nccl.conf sets it",
                     .confirmed = true,
                     .remedy = "If the run is slow, remove that setting."}},
      .parameters = {{.name = "gke-networks",
                      .summary = "the GKE Network of each data NIC, in order, with commas between"}},
      .nccl_only = true,
      .fixed_env = {"NCCL_CROSS_NIC", "NCCL_NET_GDR_LEVEL", "NCCL_P2P_*_CHUNKSIZE", "NCCL_NVLS_CHUNKSIZE"}};
  shared.fixed_env.insert(shared.fixed_env.end(), more_fixed.begin(), more_fixed.end());
  // Google's NCCL is built for CUDA 12, which later images lack.
  shared.image.reference = "nvcr.io/nvidia/pytorch:25.06-py3";
  return shared;
}

// Some versions log only the name of Google's shim, which can wrap any network.
inline Carrier shim() {
  return {.network = "*_shim_*", .opaque = true};
}

inline Assessment assess_shim(const Evidence& evidence) {
  for (const Route& route : evidence.routes) {
    if (!matches(shim().network, route.network)) continue;
    return {.proof = Proof::unproven,
            .reason = "the log names Google's shim (" + route.network + "), and not the network that it wraps",
            .remedy = "Use a version of Google's NCCL plugin that logs its own name. More logging does not help."};
  }
  return {};
}

// Sets `found` from the accelerator label. A node without that label may be on Google Cloud but not in GKE.
inline PodAdditions find_by_label(const PodRequest& request, const std::vector<std::string>& accelerators) {
  const std::string key = "cloud.google.com/gke-accelerator";
  const std::string label = value_of(request.labels, key);
  return {.found = has(accelerators, label) || (request.requested && label.empty()),
          .reason = "the label " + key + " is not " + join(accelerators, " or ")};
}

// The networks that the user named, or else the node's own that match the pattern.
inline std::vector<std::string> networks(const PodRequest& request, const std::string& pattern) {
  std::vector<std::string> names = split(value_of(request.parameters, "gke-networks"), ", ");
  if (!names.empty()) return names;
  for (const std::string& resource : request.resources) {
    if (matches("networking.gke.io.networks/" + pattern, resource) && !resource.ends_with(".IP"))
      names.push_back(resource.substr(resource.find('/') + 1));
  }
  return names;
}

// Makes GKE move the networks' NICs into the pod, as eth<first>, eth<first + 1>, ...
inline void attach(const std::vector<std::string>& names, int first, PodAdditions& pod) {
  if (names.empty()) return;
  Json interfaces = Json::array({{{"interfaceName", "eth0"}, {"network", "default"}}});
  for (const std::string& name : names)
    interfaces.push_back({{"interfaceName", "eth" + std::to_string(first++)}, {"network", name}});
  pod.annotations["networking.gke.io/default-interface"] = "eth0";
  pod.annotations["networking.gke.io/interfaces"] = dump(interfaces);
}

}  // namespace fabricgate::google
