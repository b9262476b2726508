// What a plugin adds to the Kubernetes pods that run its ranks.
#pragma once

#include "fabricgate/description.hpp"

namespace fabricgate {

// A folder or file of the node that a container sees.
struct PodMount {
  std::string path;   // on the node
  std::string mount;  // in the container
  bool writable = false;
  FABRICGATE_FIELDS(path, mount, writable)
};

// A container that starts before the ranks, runs beside them, and is removed with them.
struct PodSidecar {
  std::string name;
  std::string image;
  std::vector<std::string> command;  // if empty, the image's own
  Env env;
  std::vector<std::string> capabilities;
  std::vector<PodMount> mounts;
  std::vector<std::string> ready;  // a command that succeeds in the container once the ranks may start
  int ready_seconds = 120;         // how long that may take
  FABRICGATE_FIELDS(name, image, command, env, capabilities, mounts, ready, ready_seconds)
};

struct PodRequest {
  bool rendered = false;                      // there is no cluster to query, as in `render`
  bool requested = false;                     // the user named this fabric
  std::map<std::string, std::string> labels;  // the node's; if `rendered`, those of the node selector
  std::vector<std::string> resources;         // the names of the extended resources that the node has
  int gpus = 0;                               // how many the pod gets
  Parameters parameters;
  FABRICGATE_FIELDS(rendered, requested, labels, resources, gpus, parameters)
};

struct PodAdditions {
  std::optional<bool> found;        // whether the labels show the fabric; if null, the description's resources decide
  std::string reason;               // why they do not
  std::vector<Resource> resources;  // those that the pod requests beside the description's
  std::map<std::string, std::string> annotations;
  std::vector<PodSidecar> sidecars;
  // The next three are for the container of the ranks.
  std::vector<PodMount> mounts;
  std::vector<std::string> capabilities;
  Env env;
  FABRICGATE_FIELDS(found, reason, resources, annotations, sidecars, mounts, capabilities, env)
};

}  // namespace fabricgate
