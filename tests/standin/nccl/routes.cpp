#include "nccl/routes.hpp"

#include <array>
#include <map>

#include "fabricgate/text.hpp"
#include "nccl/log.hpp"
#include "staging.hpp"

namespace standin {
namespace {

using namespace fabricgate;

constexpr std::size_t large_bytes = std::size_t{1} << 20U;
constexpr int nvls_channels = 16;
// Both are in the order of Algorithm.
constexpr std::array env_names = {"ring", "tree", "nvls", "nvlstree"};
constexpr std::array log_names = {"RING", "TREE", "NVLS", "NVLS_TREE"};

std::set<Algorithm> parse_algorithms(const std::string& list) {
  const auto words = split(list, "^,");
  for (const std::string& word : words) {
    if (!has(env_names, word) && word != "collnetdirect" && word != "collnetchain" && word != "pat") {
      fail(ncclInvalidUsage, "graph/tuning.cc:112", "Unrecognized element token \"" + word + "\" in NCCL_ALGO");
    }
  }
  std::set<Algorithm> algorithms;
  for (std::size_t index = 0; index < env_names.size(); ++index) {
    if (has(words, env_names[index]) != list.starts_with('^')) algorithms.insert(static_cast<Algorithm>(index));
  }
  return algorithms;
}

// NCCL_ALGO is a list for every collective, then lists for single ones, as in "ring;allreduce:nvls".
std::set<Algorithm> allowed_for_all_reduce() {
  constexpr std::array collectives = {"broadcast", "reduce", "allgather", "reducescatter", "allreduce"};
  auto allowed = parse_algorithms("^");
  bool first = true;
  for (const std::string& part : split(lower(env("NCCL_ALGO")), ";")) {
    const std::size_t colon = part.find(':');
    const bool general = colon == std::string::npos;
    if (general ? !first : !has(collectives, part.substr(0, colon))) {
      fail(ncclInvalidUsage, "graph/tuning.cc:77", "Unrecognized prefix token in \"" + part + "\" in NCCL_ALGO");
    }
    auto listed = parse_algorithms(general ? part : part.substr(colon + 1));
    if (general || part.starts_with("allreduce:")) allowed = std::move(listed);
    first = false;
  }
  return allowed;
}

}  // namespace

Routes::Routes(const void* comm, int rank, std::vector<Member> members, Network network, bool always_ring)
    : comm_(comm), rank_(rank), members_(std::move(members)), network_(std::move(network)) {
  mnnvl_ = members_.size() > 1 && std::ranges::all_of(members_, &Member::has_nvlink_fabric);
  group_into_nodes();
  nvls_ = env("NCCL_NVLS_ENABLE") != "0" && nodes_[node_of_[rank_]].size() > 1;
  log_topology();
  allowed_ = always_ring ? std::set{Algorithm::ring} : allowed_for_all_reduce();
  if (!nvls_ || nodes_.size() > 1) allowed_.erase(Algorithm::nvls);
  if (!nvls_ || nodes_.size() == 1) allowed_.erase(Algorithm::nvls_tree);
  if (members_.size() > 1 && env("NCCL_RUNTIME_CONNECT") == "0") {
    connect(Algorithm::ring);
    if (nvls_) connect(Algorithm::nvls);
  }
}

void Routes::group_into_nodes() {
  const bool isolated = env("NCCL_P2P_DISABLE") == "1" && env("NCCL_SHM_DISABLE") == "1";
  std::map<std::uint64_t, std::size_t> node_by_key;
  for (int rank = 0; rank < std::ssize(members_); ++rank) {
    const std::uint64_t key = isolated ? rank : mnnvl_ ? 0 : members_[rank].host;
    const auto [entry, is_new] = node_by_key.emplace(key, nodes_.size());
    if (is_new) nodes_.emplace_back();
    nodes_[entry->second].push_back(rank);
    node_of_.push_back(entry->second);
    channels_ = std::clamp(static_cast<int>(nodes_[entry->second].size()), channels_, nvls_channels);
  }
}

int Routes::local_rank() const {
  const auto& node = nodes_[node_of_[rank_]];
  return static_cast<int>(std::ranges::find(node, rank_) - node.begin());
}

void Routes::log_topology() const {
  const Member& self = members_[rank_];
  if (self.has_nvlink_fabric) {
    info("INIT",
         "MNNVL busId 0x%lx fabric UUID 5d1e7a30c4b24f19.8e6a02b7f3c9d415 cliqueId 0x7ffe state 3 healthMask 0x0",
         self.bus_id);
  }
  if (mnnvl_) info("INIT", "MNNVL 1 cliqueId 7ffe cliqueSize %zu cliqueRank %d", members_.size(), rank_);
  if (nvls_) {
    info("INIT", "NVLS multicast support is available on dev %d (NVLS_NCHANNELS %d)", self.device, nvls_channels);
  }
  info("INIT", "comm %p rank %d nRanks %zu nNodes %zu localRanks %zu localRank %d MNNVL %d", comm_, rank_,
       members_.size(), nodes_.size(), nodes_[node_of_[rank_]].size(), local_rank(), mnnvl_ ? 1 : 0);
  for (int channel = 0; rank_ == 0 && channel < channels_; ++channel) {
    std::string order;
    for (const int rank : ring_of(channel)) order += " " + std::to_string(rank);
    info("INIT,GRAPH", "Channel %02d/%02d :%s", channel, channels_, order.c_str());
  }
  info("INIT", "%d coll channels, %d collnet channels, %d nvls channels, %d p2p channels, 2 p2p channels per peer",
       channels_, channels_, nvls_ ? nvls_channels : 0, channels_);
}

void Routes::take(std::size_t bytes) {
  if (members_.size() == 1) return;
  const Algorithm algorithm = pick(bytes);
  connect(algorithm);
  if (rank_ != 0) return;
  const bool multicast = algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree;
  info("TUNING", "AllReduce: %zu Bytes -> Algo %s proto %s channel{Lo..Hi}={0..%d}", bytes,
       log_names[static_cast<std::size_t>(algorithm)], multicast || bytes >= large_bytes ? "SIMPLE" : "LL",
       bytes >= large_bytes ? channels_ - 1 : 0);
}

Algorithm Routes::pick(std::size_t bytes) const {
  if (allowed_.empty()) {
    fail(ncclInvalidUsage, "enqueue.cc:1884",
         "Error : no algorithm/protocol available for function AllReduce with datatype ncclFloat32. NCCL_ALGO was set "
         "to " +
             env("NCCL_ALGO") + ".");
  }
  return bytes >= large_bytes && allowed_.contains(Algorithm::nvls) ? Algorithm::nvls : *allowed_.begin();
}

// Every algorithm but NVLS is logged with the links of the ring.
void Routes::connect(Algorithm algorithm) {
  if (!connected_.insert(algorithm).second) return;
  if (algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree) {
    const std::size_t heads = nodes_[node_of_[rank_]].size();
    info("INIT,NVLS", "NVLS comm %p headRank %d nHeads %zu nvlsRanks %zu buffSize 1048576 nvlsPerRankSize 33554432",
         comm_, local_rank(), heads, heads);
    if (algorithm == Algorithm::nvls) return;
  }
  for (int channel = 0; channel < channels_; ++channel) {
    const std::vector<int> ring = ring_of(channel);
    const auto place = static_cast<std::size_t>(std::ranges::find(ring, rank_) - ring.begin());
    log_link(channel, ring[(place + ring.size() - 1) % ring.size()], rank_);
    log_link(channel, rank_, ring[(place + 1) % ring.size()]);
  }
  if (algorithm == Algorithm::ring) {
    info("INIT", "Connected all rings, use ring PXN 0 GDR %d", network_.gdr || nodes_.size() == 1 ? 1 : 0);
  } else {
    info("INIT", "%s", algorithm == Algorithm::tree ? "Connected all trees" : "Connected NVLS tree");
  }
}

// Each channel enters a node at a different GPU, so that every rank has network links.
std::vector<int> Routes::ring_of(int channel) const {
  std::vector<int> ring;
  for (const auto& node : nodes_) {
    for (std::size_t step = 0; step < node.size(); ++step) ring.push_back(node[(channel + step) % node.size()]);
  }
  return ring;
}

void Routes::log_link(int channel, int from, int to) const {
  const std::string ends = std::to_string(from) + "[" + std::to_string(members_[from].device) + "] -> " +
                           std::to_string(to) + "[" + std::to_string(members_[to].device) + "]";
  if (node_of_[from] != node_of_[to]) {
    info("INIT,NET", "Channel %02d/0 : %s [%s] via NET/%s/%d%s", channel, ends.c_str(),
         from == rank_ ? "send" : "receive", network_.name.c_str(), channel % static_cast<int>(network_.nics.size()),
         network_.gdr ? "/GDRDMA" : "");
  } else if (from == rank_ && env("NCCL_P2P_DISABLE") == "1") {
    info("INIT,SHM", "Channel %02d : %s via SHM/direct/direct", channel, ends.c_str());
  } else if (from == rank_) {
    info("INIT,P2P", "Channel %02d/0 : %s via P2P/%s", channel, ends.c_str(), mnnvl_ ? "MNNVL" : "CUMEM");
  }
}

}  // namespace standin
