// What a pod is to be, apart from how Kubernetes spells it. All text here is literal: the builders escape it.
#pragma once

#include "config/recipe/placement.hpp"

namespace fabricgate::cluster {

inline constexpr const char* gpu_resource = "nvidia.com/gpu";
inline constexpr const char* gpu_device_class = "gpu.nvidia.com";
// Kubeflow Trainer wires up only a container of this name.
inline constexpr const char* main_container = "node";
// An emptyDir, which the init container or the launcher fills.
inline constexpr const char* agent_folder = "/opt/fabricgate-agent";
inline constexpr const char* agent_in_pod = "/opt/fabricgate-agent/fabricgate-agent";

struct Toleration {
  std::string key;                   // empty: every taint
  std::optional<std::string> value;  // null: any
  std::string effect;                // empty: any
};

// What the flags, and then the recipe, say of the pods.
struct ClusterOptions {
  std::string namespace_;  // empty: the context's
  std::string image;       // empty: the plugin's
  std::string agent_image;
  std::vector<Toleration> tolerations;
  std::vector<std::string> pull_secrets;
  config::Placement placement;
};

struct PodShape {
  std::string name;
  std::string run;  // names the Secret, and starts the names of the other objects that a run's pods share
  std::string namespace_;
  config::Labels labels;  // also on the shared objects
  config::Labels annotations;

  std::string image;
  Env env;
  std::vector<std::string> command;
  std::string agent_image;  // an init container installs the agent from it
  bool has_agent = true;    // without one there is no folder for it, and no secret
  std::optional<int> deadline_seconds;

  int gpus = 0;
  bool gpus_by_claim = false;
  std::vector<config::DeviceRequest> devices;  // an extended resource needs its count
  std::string dra_version = "v1";              // or v1beta2, or v1beta1
  std::vector<config::HostPath> host_paths;

  config::Labels node_selector;
  std::vector<std::string> nodes;  // by affinity, so that the scheduler allocates the claims; empty: any
  std::vector<std::string> excluded_nodes;
  std::vector<Toleration> tolerations;
  std::vector<std::string> pull_secrets;
};

// All of a shape that the options and the fabrics decide; the first fabric gives the image. Devices have no count,
// unless the recipe states one. `architecture` is as `uname -m` spells it, or empty if it is not known.
PodShape shape_for(const ClusterOptions& options, const std::vector<const Description*>& fabrics,
                   const std::string& architecture);

}  // namespace fabricgate::cluster
