// What a cluster offers, read from kubectl's output.
#pragma once

#include <cstdint>
#include <set>

#include "cluster/manifests/shape.hpp"

namespace fabricgate::cluster::kubernetes {

using Amounts = std::map<std::string, std::int64_t>;

// The annotation that holds our reason for a cordon, and the name under which the API server records our changes.
inline constexpr const char* cordon_annotation = "fabricgate.io/cordon-reason";
inline constexpr const char* own_field_manager = "fabricgate";

struct Taint {
  std::string key;
  std::string value;
  std::string effect;
};

struct Device {
  std::string driver;
  std::string pool;
  std::string name;
  config::Labels attributes;  // keyed by DOMAIN/NAME; a bool is "true" or "false"
  std::string holder;         // the ResourceClaim that the device is allocated to, if any
  bool tainted = false;       // its driver keeps new pods away from it
};

struct Node {
  std::string name;
  std::string architecture;  // as `uname -m` spells it
  config::Labels labels;
  bool ready = false;
  bool cordoned = false;
  std::string cordon_reason;  // from `cordon_annotation`, unless that is left from an earlier cordon
  std::vector<Taint> taints;
  Amounts capacity;  // extended resources only
  Amounts allocatable;
  config::Labels holders;  // for each extended resource in use, the name of one pod that uses the resource
  std::vector<Device> devices;
};

struct Cluster {
  std::vector<Node> nodes;
  std::map<std::string, std::vector<std::string>> device_classes;  // each DeviceClass's CEL selectors
  std::string dra_version = "v1";                                  // the DRA API version that the server prefers
  std::set<std::string> api_versions;  // the named API groups that the server has, as in "batch/v1"
  std::string name;                    // from the kubeconfig; empty if there is none
};

enum class Listing { nodes, device_classes, slices, claims, pods };

// Builds a Cluster from the API server's replies, and keeps only the fields that it needs. Its functions throw Error
// "kubernetes.api" if a reply is not what they expect.
class ClusterReader {
 public:
  // Reads one page of a list. Returns the token that asks for the next page, or an empty string after the last page.
  std::string add(Listing listing, const std::string& page);
  // Reads the reply to /apis. Returns the DRA API's group and version, or an empty string if the server lacks DRA.
  std::string add_api_groups(const std::string& groups);
  Cluster finish() &&;

 private:
  struct PublishedDevice {
    std::string node;
    std::int64_t generation = 0;
    Device device;
  };

  Cluster cluster_;
  std::vector<PublishedDevice> devices_;
  Amounts newest_generations_;                     // by pool
  config::Labels claims_;                          // by device
  std::map<std::string, config::Labels> holders_;  // Node::holders, by node
};

// The apiVersion of an object in JSON.
std::string api_version_of(const std::string& object);

// Parses a Kubernetes quantity such as "8", "1k" or "2Ki", and rounds it down.
std::optional<std::int64_t> parse_quantity(std::string_view text);

}  // namespace fabricgate::cluster::kubernetes
