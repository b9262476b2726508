// Describes a pod independently of Kubernetes' JSON. All strings here are literal; the builders in objects.hpp escape
// them.
#pragma once

#include "config/recipe/placement.hpp"
#include "fabricgate/pod.hpp"
#include "model/protocol/gpu_vendor.hpp"
#include "model/protocol/rank.hpp"

namespace fabricgate::cluster {

inline constexpr const char* instance_type_label = "node.kubernetes.io/instance-type";
// Kubeflow Trainer configures only the container with this name.
inline constexpr const char* main_container = "node";
inline constexpr const char* agent_installer = "install-agent";
// An emptyDir volume, into which the init container or the launcher puts the agent.
inline constexpr const char* agent_folder = "/opt/fabricgate-agent";
inline constexpr const char* agent_in_pod = "/opt/fabricgate-agent/fabricgate-agent";

struct Toleration {
  std::string key;                   // if empty, matches every taint
  std::optional<std::string> value;  // if null, matches any value
  std::string effect;                // if empty, matches any effect
};

// The pod settings from the command line and the recipe. Flags take precedence.
struct ClusterOptions {
  std::string namespace_;  // if empty, use the kubeconfig context's namespace
  std::string image;       // if empty, use the plugin's image
  std::string agent_image;
  std::vector<Toleration> tolerations;
  std::vector<std::string> pull_secrets;
  config::Placement placement;
  std::vector<Toleration> patch_tolerations;  // those that the placement's patches add to the pods
};

struct PodShape {
  std::string name;
  std::string run;  // the Secret's name, and the name prefix of the other objects that the run's pods share
  std::string namespace_;
  config::Labels labels;  // these labels also go on the objects that the pods share
  config::Labels annotations;

  std::string image;
  Env env;
  std::vector<std::string> command;
  std::string agent_image;  // if set, an init container installs the agent from this image
  bool has_agent = true;    // if false, the pod gets no agent volume and no secret
  std::optional<int> deadline_seconds;

  int gpus = 0;
  config::DeviceRequest gpu_source{.name = built_in_vendor().gpus.resource};  // its count is not used
  std::vector<config::DeviceRequest> devices;                                 // extended resources must have a count
  std::string dra_version = "v1";  // the DRA API version: v1, v1beta2 or v1beta1
  std::vector<config::HostPath> host_paths;
  std::vector<std::string> capabilities{"IPC_LOCK"};
  std::vector<PodSidecar> sidecars;

  config::Labels node_selector;
  // The nodes that the pod may run on, or empty for any node. They are set through node affinity, so that the scheduler
  // still handles the pod and allocates its claims.
  std::vector<std::string> nodes;
  std::vector<std::string> excluded_nodes;
  std::vector<Toleration> tolerations;
  std::vector<std::string> pull_secrets;

  std::optional<config::Gang> gang;
  std::string queue;
  int gang_size = 0;  // the number of pods that must start together
  std::vector<config::PodPatch> patches;
};

// The image in which the engine runs. A fabric's image has only the built-in vendor's GPU libraries.
const Image& image_for(const Description& fabric, const GpuVendor& vendor, Engine engine);

// Fills in the parts of a PodShape that the options and the fabrics decide. Devices have no count unless the recipe
// gives one. `architecture` is as in `uname -m`, or empty if unknown.
PodShape shape_for(const ClusterOptions& options, const Image& image, const std::vector<const Description*>& fabrics,
                   const std::string& architecture);

// Adds all but the resources. Whatever the shape already has takes precedence.
void add_to_pod(const PodAdditions& additions, PodShape& shape);

}  // namespace fabricgate::cluster
