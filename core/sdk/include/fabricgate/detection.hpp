// A plugin's answers about one node: is the fabric here, and how is it driven?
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
  FABRICGATE_FIELDS(node, requested, nics, parameters)
};

// A port that should carry the job's traffic, whether or not it can.
struct Nic {
  std::string name;  // the RDMA device; else the interface; else the PCI address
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
  std::vector<std::string> gpus_without_nic;  // that share a PCIe switch with no compute NIC
  // What the compute NICs should carry one way: each physical port once, at the highest rate among its like, capped
  // by its PCIe maximum. Null when an input is unknown; no floor is then derived.
  std::optional<double> line_rate_gbps;
  std::string line_rate_basis;  // the arithmetic, as in "8 x 400 Gb/s"
  double weight_gbps = 0;       // the line rate or the best estimate of it, to choose between two fabrics
  std::string domain;           // nodes reach each other over this fabric only if it is equal, as an NVLink clique
  std::vector<Finding> findings;
  FABRICGATE_FIELDS(found, reason, nics, left_out, gpus_without_nic, line_rate_gbps, line_rate_basis, weight_gbps,
                    domain, findings)
};

struct WorkloadRequest {
  NodeFacts node;
  Detection detection;
  Parameters parameters;
  FABRICGATE_FIELDS(node, detection, parameters)
};

// What NCCL needs on this node, beyond the description's env.
struct Workload {
  Env env;
  FABRICGATE_FIELDS(env)
};

struct ExamineRequest {
  NodeFacts node;
  Detection detection;
  Env env;  // as the ranks would have it
  Parameters parameters;
  bool thorough = false;  // the node was asked for the thorough commands too
  FABRICGATE_FIELDS(node, detection, env, parameters, thorough)
};

// How one NIC is set up. `doctor` compares each setting across all NICs, and lists them for `audit`.
struct NicSettings {
  std::string node;
  std::string device;
  std::string interface;
  std::string address;
  std::map<std::string, std::string> settings;  // one that could not be read is absent
  FABRICGATE_FIELDS(node, device, interface, address, settings)
};

// The outcome of a plugin's own readiness checks. What it could not read is never fine.
struct Examination {
  std::vector<Finding> findings;
  std::vector<LeftOut> not_checked;
  std::vector<NicSettings> nics;
  FABRICGATE_FIELDS(findings, not_checked, nics)
};

}  // namespace fabricgate
