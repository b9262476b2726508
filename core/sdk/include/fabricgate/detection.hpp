// A plugin's answers about one node: is the fabric present, how should NCCL use it, and is the node ready?
#pragma once

#include "fabricgate/description.hpp"
#include "fabricgate/facts.hpp"
#include "fabricgate/finding.hpp"

namespace fabricgate {

struct DetectRequest {
  NodeFacts node;
  bool requested = false;         // the user named this fabric
  std::vector<std::string> nics;  // the user's choice of compute NICs, as NAME or NAME:PORT
  Parameters parameters;
  std::optional<double> expected_gbps;         // the compute NICs' total rate, according to the recipe or the platform
  std::vector<std::string> links_up_on_peers;  // the other nodes' Detection::links_up
  FABRICGATE_FIELDS(node, requested, nics, parameters, expected_gbps, links_up_on_peers)
};

// A port that is meant to carry the job's traffic, even if it is currently unusable.
struct Nic {
  std::string name;  // the RDMA device's name, or else the interface's name, or else the PCI address
  int port = 1;
  std::string pci;
  std::string interface;
  std::string address;     // its IP address, where it has one
  std::string link_layer;  // "RoCE", "IB" or empty, as in Route
  std::optional<int> gid_index;
  bool usable = true;
  FABRICGATE_FIELDS(name, port, pci, interface, address, link_layer, gid_index, usable)
};

struct LeftOut {
  std::string name;
  std::string reason;
  FABRICGATE_FIELDS(name, reason)
};

struct Detection {
  bool found = false;
  std::string reason;
  std::vector<Nic> nics;
  std::vector<LeftOut> left_out;
  std::vector<std::string> gpus_without_nic;  // GPUs with no compute NIC on their PCIe switch
  // The compute NICs' total rate in one direction. Each physical port counts once, at the best rate of any port of its
  // model, capped by its PCIe slot. Null if a rate is unknown; no floor is then derived.
  std::optional<double> line_rate_gbps;
  std::string line_rate_basis;  // the arithmetic, as in "8 x 400 Gb/s"
  double weight_gbps = 0;       // the line rate or the best estimate of it, to choose between two fabrics
  std::string domain;  // the node's domain, such as its NVLink clique; only nodes in the same domain can connect
  std::vector<Finding> findings;
  std::optional<double> payload_gbps;  // the line rate minus PCIe overhead, where a slot is the limit
  std::optional<int> cards;            // how many cards hold the compute NICs; null if each NIC is a card
  std::optional<int> gpus_served;      // if the job got only some of the NICs, the number of GPUs that they serve
  // The links that are up on any compute card. A link has the same key on every card of a model, so nodes can be
  // compared.
  std::vector<std::string> links_up;
  bool only_these = false;  // set by the core: use exactly these NICs, even if the site's settings choose others
  FABRICGATE_FIELDS(found, reason, nics, left_out, gpus_without_nic, line_rate_gbps, line_rate_basis, weight_gbps,
                    domain, findings, payload_gbps, cards, gpus_served, links_up, only_these)
};

struct WorkloadRequest {
  NodeFacts node;
  Detection detection;
  Parameters parameters;
  Env env;  // the variables that the site and the user have set
  FABRICGATE_FIELDS(node, detection, parameters, env)
};

// What NCCL needs on this node, beyond the description's env.
struct Workload {
  Env env;                        // overrides the site's settings, so omit anything the site may choose
  std::optional<Env> pin_env;     // replaces the description's pin_env
  std::vector<std::string> nics;  // the NICs that NCCL should then list in its log; empty if unknown
  FABRICGATE_FIELDS(env, pin_env, nics)
};

struct ExamineRequest {
  NodeFacts node;
  Detection detection;
  Env env;  // the environment that the ranks would get
  Parameters parameters;
  bool thorough = false;  // the probe commands marked `thorough` were run too
  FABRICGATE_FIELDS(node, detection, env, parameters, thorough)
};

// How one NIC is set up. `doctor` compares each setting across all NICs, and lists them for `audit`.
struct NicSettings {
  std::string node;
  std::string device;
  std::string interface;
  std::string address;
  std::map<std::string, std::string> settings;  // a setting that could not be read is omitted
  FABRICGATE_FIELDS(node, device, interface, address, settings)
};

// A figure of which more is better, such as a link's rate. A node fails if it has less than most of the nodes that have
// the same drivers.
struct Capacity {
  std::string id;    // of the finding
  std::string name;  // only figures with the same name are compared
  double value = 0;
  std::string unit;
  FABRICGATE_FIELDS(id, name, value, unit)
};

// The result of a plugin's own readiness checks. A check whose input could not be read goes in `not_checked`; it must
// not pass.
struct Examination {
  std::vector<Finding> findings;
  std::vector<LeftOut> not_checked;
  std::vector<NicSettings> nics;
  std::vector<Capacity> capacities;
  FABRICGATE_FIELDS(findings, not_checked, nics, capacities)
};

}  // namespace fabricgate
