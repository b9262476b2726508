// What the logs of one run show, in fabric-neutral terms, and the plugin's assessment of it.
#pragma once

#include <map>

#include "fabricgate/finding.hpp"

namespace fabricgate {

enum class Span { between_hosts, within_host, unknown };
constexpr std::array<std::string_view, 3> spellings(Span) {
  return {"between_hosts", "within_host", "unknown"};
}
constexpr Span if_unknown(Span) {
  return Span::unknown;
}

// A group of connections that have the same values in the first five fields.
struct Route {
  std::string transport;   // NCCL's "NET", "P2P", "SHM" or "COLLNET"; the host engine's are "NET"
  std::string network;     // "IB", "Socket", "Libfabric", ...; "MNNVL" or "IPC" for P2P; "host" for the host engine
  std::string provider;    // the libfabric provider, without its utility layers: "efa", "tcp", "verbs"
  std::string link_layer;  // "RoCE" or "IB"; empty when the log does not show which
  Span span = Span::unknown;
  std::uint64_t connections = 0;
  std::uint64_t with_gdr = 0;
  std::vector<int> ranks;
  std::vector<std::string> hosts;
  std::vector<std::string> devices;
  std::vector<Quote> quotes;
  FABRICGATE_FIELDS(transport, network, provider, link_layer, span, connections, with_gdr, ranks, hosts, devices,
                    quotes)
};

// The ranks that report the same NVLink domain. A null field was not logged.
struct Clique {
  std::optional<bool> multi_node;  // MNNVL
  std::string fabric_uuid;
  std::string id;
  std::optional<int> size;
  std::vector<int> ranks;
  std::vector<Quote> quotes;
  FABRICGATE_FIELDS(multi_node, fabric_uuid, id, size, ranks, quotes)
};

// A process's first log line that matches one of the patterns in FabricFeature::lines.
struct LogMatch {
  std::string pattern;
  std::string host;
  Quote quote;
  FABRICGATE_FIELDS(pattern, host, quote)
};

struct Evidence {
  std::string engine;               // "nccl" or "host"
  std::optional<int> nccl_version;  // 2.28.9 is 22809
  std::optional<int> ranks;
  std::optional<int> hosts;
  std::optional<int> nccl_nodes;  // nNodes: the groups of GPUs that reach each other without the network
  std::vector<Route> routes;
  std::vector<Clique> cliques;
  std::optional<int> nvls_channels;  // the lowest number of NVLS channels that any rank reports
  // The algorithms that NCCL chose at the gated size, which is the message size that is judged: RING, TREE, NVLS,
  // NVLS_TREE, ..., or a symmetric kernel's name.
  std::vector<std::string> algorithms;
  std::vector<Quote> algorithm_quotes;
  std::string collective;  // as nccl-tests names it: "all_reduce", "alltoall", ...
  std::vector<LogMatch> lines;
  std::map<std::string, std::string> settings;  // the variables that NCCL logged as set
  FABRICGATE_FIELDS(engine, nccl_version, ranks, hosts, nccl_nodes, routes, cliques, nvls_channels, algorithms,
                    algorithm_quotes, collective, lines, settings)
};

// From best to worst.
enum class Proof { proven, unproven, disproven };
constexpr std::array<std::string_view, 3> spellings(Proof) {
  return {"proven", "unproven", "disproven"};
}
constexpr Proof if_unknown(Proof) {
  return Proof::unproven;
}

// Whether a run used one of the description's features.
struct FeatureUse {
  std::string name;
  bool requested = false;  // the log shows that the job asked for it
  Proof used = Proof::unproven;
  std::string reason;
  std::string remedy;
  std::vector<Quote> quotes;
  bool required = false;  // set by the core: the recipe requires it
  FABRICGATE_FIELDS(name, requested, used, reason, remedy, quotes, required)
};

// The plugin's judgement of whether its fabric carried the traffic. The core also works out a proof, from the banners,
// the carriers and whether every rank has a log, and uses the worse of the two. So `proven` here overrides none of the
// core's checks; it only removes the need for a logged connection between hosts.
struct Assessment {
  std::optional<Proof> proof;
  std::string reason;
  std::string remedy;
  bool carried = false;  // the fabric carried traffic between hosts, even if no connection was logged
  std::vector<Quote> quotes;
  std::vector<Finding> findings;
  std::vector<FeatureUse> features;
  FABRICGATE_FIELDS(proof, reason, remedy, carried, quotes, findings, features)
};

}  // namespace fabricgate
