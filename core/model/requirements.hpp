// What a node must have, and the reference data on GPUs, NICs, platforms and links from configs/reference.
#pragma once

#include <map>

#include "fabricgate/facts.hpp"
#include "model/link_rules.hpp"
#include "model/protocol/collective.hpp"
#include "model/stated.hpp"

namespace fabricgate::inline model {

// The `expect` section of a recipe or of a platform entry.
struct Expectation {
  using Alternatives = Stated<std::vector<std::string>>;  // the node must match one of these values

  std::optional<Stated<int>> gpus;
  std::optional<Alternatives> gpu_model;
  std::optional<Stated<int>> nics;  // the number of compute NIC cards, not ports
  std::optional<Stated<double>> network_gbps;
  std::optional<Alternatives> driver;
  std::optional<Alternatives> firmware;
  std::optional<Alternatives> nccl;
};

struct GpuReference {
  std::string name;
  std::vector<std::string> models;   // patterns for the name that the GPU runtime gives
  std::optional<double> nvlink_gbs;  // NVLink's one-way rate; null if ranks reach each other over PCIe
  std::optional<double> ring_gbs;    // the busbw that a Ring all-reduce reaches over this GPU's NVLink
  // The published busbw within one NVLink domain. It applies only to jobs with at least `domain_gpus` GPUs.
  std::map<Collective, double> domain_busbw_gbs;
  int domain_gpus = 0;
  std::optional<int> per_node;  // how many of these GPUs a node has, if that is the same on all platforms
  // For each fabric whose NICs share bandwidth, the highest rate that one GPU can get.
  std::map<std::string, double> nic_gbps_per_gpu;
  std::string link = "NVLink";  // the vendor's name for the links between a node's GPUs
  bool pxn = true;              // whether PXN is on unless a setting turns it off
};

// The fraction of a GPU's PCIe rate that an all-reduce reaches on a healthy node with no NVLink.
struct PcieShares {
  double one_gpu = 0;
  double several_gpus = 0;
};

struct NicReference {
  std::uint32_t vendor = 0;
  std::vector<std::uint32_t> devices;
  NicModel model;
};

struct Platform {
  std::string name;
  std::vector<std::string> matches;  // patterns for the DMI product name or the instance type
  std::vector<std::string> fabrics;  // the fabrics whose NICs `expect` describes; empty means any
  Expectation expect;
};

// Each find_ function returns the first entry that matches, or null.
struct References {
  std::vector<GpuReference> gpus;
  PcieShares pcie;
  std::vector<NicReference> nics;
  std::vector<Platform> platforms;
  LinkRules links;

  const GpuReference* find_gpu(const std::string& model) const;
  const NicModel* find_nic(std::uint32_t vendor, std::uint32_t device) const;
  const Platform* find_platform(const NodeFacts& node) const;
};

// What the nodes must have. The user's `expect` takes precedence over the entry in the platform catalogue.
struct Requirements {
  Expectation stated;
  References references;
};

}  // namespace fabricgate::inline model
