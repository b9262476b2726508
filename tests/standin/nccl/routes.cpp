#include "nccl/routes.hpp"

#include <array>
#include <iomanip>
#include <map>
#include <sstream>

#include "fabricgate/text.hpp"
#include "nccl/log.hpp"
#include "nccl/settings.hpp"
#include "staging.hpp"

namespace standin {
namespace {

using namespace fabricgate;

constexpr std::size_t large_bytes = std::size_t{1} << 20U;
constexpr int nvls_channels = 16;
// Both arrays are indexed by Algorithm.
constexpr std::array env_names = {"ring", "tree", "nvls", "nvlstree", "collnetchain"};
constexpr std::array log_names = {"RING", "TREE", "NVLS", "NVLS_TREE", "COLLNET_CHAIN"};

std::set<Algorithm> parse_algorithms(const std::string& list) {
  const auto words = split(list, "^,");
  for (const std::string& word : words) {
    if (!has(env_names, word) && word != "collnetdirect" && word != "pat") {
      fail(ncclInvalidUsage, "graph/tuning.cc:112", "Unrecognized element token \"" + word + "\" in NCCL_ALGO");
    }
  }
  std::set<Algorithm> algorithms;
  for (std::size_t index = 0; index < env_names.size(); ++index) {
    if (has(words, env_names[index]) != list.starts_with('^')) algorithms.insert(static_cast<Algorithm>(index));
  }
  return algorithms;
}

// NCCL_ALGO holds a default list, followed by lists for single collectives, as in "ring;allreduce:nvls".
std::set<Algorithm> allowed_by_setting(Call call) {
  constexpr std::array collectives = {"broadcast", "reduce", "allgather", "reducescatter", "allreduce"};
  auto allowed = parse_algorithms("^");
  bool first = true;
  for (const std::string& part : split(lower(setting("NCCL_ALGO")), ";")) {
    const std::size_t colon = part.find(':');
    const bool general = colon == std::string::npos;
    if (general ? !first : !has(collectives, part.substr(0, colon))) {
      fail(ncclInvalidUsage, "graph/tuning.cc:77", "Unrecognized prefix token in \"" + part + "\" in NCCL_ALGO");
    }
    auto listed = parse_algorithms(general ? part : part.substr(colon + 1));
    if (general || part.starts_with(lower(name_of(call)) + ":")) allowed = std::move(listed);
    first = false;
  }
  return allowed;
}

bool may_relay(const Member& sender) {
  const bool pxn = is_rocm() ? setting("NCCL_PXN_DISABLE") == "0" : setting("NCCL_PXN_DISABLE") != "1";
  return sender.has_nvlink && pxn && setting("NCCL_P2P_DISABLE") != "1";
}

std::string ends_of(const std::vector<Member>& members, int from, int to) {
  const auto end = [&](int rank) {
    std::ostringstream text;
    text << rank << '[';
    (is_rocm() ? text << std::hex << members[rank].bus_id : text << members[rank].device) << ']';
    return text.str();
  };
  return end(from) + " -> " + end(to);
}

// What RCCL adds to a connection's line.
std::string tail_of(const void* comm, std::size_t ranks) {
  std::ostringstream text;
  if (is_rocm()) text << " comm " << comm << " nRanks " << std::setfill('0') << std::setw(2) << ranks;
  return text.str();
}

}  // namespace

Routes::Routes(const void* comm, int rank, std::vector<Member> members, Network network)
    : comm_(comm), rank_(rank), members_(std::move(members)), network_(std::move(network)) {
  mnnvl_ = members_.size() > 1 && std::ranges::all_of(members_, &Member::has_nvlink_fabric);
  group_into_nodes();
  start_nvls();
  log_topology();
  start_collnet();
  for (const Call call : {Call::all_reduce, Call::all_gather, Call::reduce_scatter}) allowed_[call] = allowed_for(call);
  if (members_.size() > 1 && setting("NCCL_RUNTIME_CONNECT") == "0") {
    connect(Algorithm::ring);
    if (nvls_) connect(Algorithm::nvls);
  }
}

std::set<Algorithm> Routes::allowed_for(Call call) const {
  const bool always_ring = std::ranges::any_of(members_, &Member::needs_ring);
  std::set<Algorithm> allowed = always_ring ? std::set{Algorithm::ring} : allowed_by_setting(call);
  if (!nvls_ || nodes_.size() > 1) allowed.erase(Algorithm::nvls);
  if (!nvls_ || nodes_.size() == 1 || call != Call::all_reduce) allowed.erase(Algorithm::nvls_tree);
  if (call != Call::all_reduce) allowed.erase(Algorithm::tree);
  if (!collnet_ || call != Call::all_reduce) allowed.erase(Algorithm::collnet_chain);
  return allowed;
}

void Routes::group_into_nodes() {
  const bool has_p2p = setting("NCCL_P2P_DISABLE") != "1" && members_[rank_].has_nvlink;
  const bool isolated = !has_p2p && setting("NCCL_SHM_DISABLE") == "1";
  std::map<std::uint64_t, std::size_t> node_by_key;
  for (int rank = 0; rank < std::ssize(members_); ++rank) {
    const std::uint64_t key = isolated ? rank : mnnvl_ ? 0 : members_[rank].host;
    const auto [entry, is_new] = node_by_key.emplace(key, nodes_.size());
    if (is_new) nodes_.emplace_back();
    nodes_[entry->second].push_back(rank);
    node_of_.push_back(entry->second);
  }
  for (const auto& node : nodes_) {
    const std::size_t wanted = std::max(node.size(), nodes_.size() > 1 ? nics_in_use(members_, node).size() : 0);
    channels_ = std::max(channels_, static_cast<int>(std::min(wanted, max_devices)));
  }
}

// NCCL_NVLS_ENABLE=1 skips the multicast probe, so a GPU without multicast fails when the multicast group is created.
void Routes::start_nvls() {
  const std::string asked = setting("NCCL_NVLS_ENABLE");
  if (asked == "0" || own_node().size() < 2) return;
  const bool probes = asked.empty() || asked == "2";
  const bool available = !probes || members_[rank_].has_multicast;
  info("INIT", "NVLS multicast support is %savailable on dev %d (NVLS_NCHANNELS %d)", available ? "" : "not ",
       members_[rank_].device, available ? nvls_channels : 0);
  nvls_ = !probes || std::ranges::all_of(members_, &Member::has_multicast);
  const auto lacking = std::ranges::find_if(own_node(), [this](int rank) { return !members_[rank].has_multicast; });
  if (nvls_ && lacking != own_node().end() && *lacking == rank_) {
    fail(ncclUnhandledCudaError, "transport/nvls.cc:59", "Cuda failure 801 'operation not supported'");
  }
}

// NCCL logs its CollNet connections before it learns whether the switches will take them.
void Routes::start_collnet() {
  if (setting("NCCL_COLLNET_ENABLE") != "1" || nodes_.size() < 2 || network_.name != "IBext_v11") return;
  info("INIT,NET", "CollNet 00/0 : %d [receive] via COLLNET/SHARP/0%s", rank_, network_.supports_gdr ? "/GDRDMA" : "");
  collnet_ = std::filesystem::exists(staged("run/sharp_am"));
  if (collnet_) return;
  warn("sharp_plugin.c:320", "NET/IB : SHARP coll init error: Cannot create SHARP job(-11)");
  warn("transport.cc:323", "Cannot initialize CollNet, using point-to-point network instead");
}

bool Routes::sends_through(const std::string& nic) const {
  return nodes_.size() > 1 && std::ranges::any_of(nics_in_use(members_, own_node()), [&](std::size_t index) {
           return network_.nics[index % network_.nics.size()] == nic;
         });
}

int Routes::local_rank() const {
  return static_cast<int>(std::ranges::find(own_node(), rank_) - own_node().begin());
}

void Routes::log_topology() const {
  const Member& self = members_[rank_];
  if (self.has_nvlink_fabric) {
    info("INIT",
         "MNNVL busId 0x%lx fabric UUID 5d1e7a30c4b24f19.8e6a02b7f3c9d415 cliqueId 0x7ffe state 3 healthMask 0x0",
         self.bus_id);
  }
  if (mnnvl_) info("INIT", "MNNVL 1 cliqueId 7ffe cliqueSize %zu cliqueRank %d", members_.size(), rank_);
  info("INIT", "comm %p rank %d nRanks %zu nNodes %zu localRanks %zu localRank %d MNNVL %d", comm_, rank_,
       members_.size(), nodes_.size(), own_node().size(), local_rank(), mnnvl_ ? 1 : 0);
  for (int channel = 0; rank_ == 0 && channel < channels_; ++channel) {
    std::string order;
    for (const int rank : ring_of(channel)) order += " " + std::to_string(rank);
    info("INIT,GRAPH", "Channel %02d/%02d :%s", channel, channels_, order.c_str());
  }
  info("INIT", "%d coll channels, %d collnet channels, %d nvls channels, %d p2p channels, 2 p2p channels per peer",
       channels_, channels_, nvls_ ? nvls_channels : 0, channels_);
}

bool Routes::take(const Operation& operation) {
  if (members_.size() == 1) return true;
  if (operation.call == Call::group) {
    for (const auto& block : operation.outputs) connect_peers(block.peer, rank_);
    for (const auto& block : operation.inputs) connect_peers(rank_, block.peer);
    return !is_stuck_;
  }
  // NCCL logs the count that it was given, which is one block of an all-gather or a reduce-scatter.
  const std::size_t bytes = operation.count * sizeof(float);
  const Algorithm algorithm = pick(operation.call, bytes);
  connect(algorithm);
  if (is_stuck_ || rank_ != 0) return !is_stuck_;
  const bool multicast = algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree;
  info("TUNING", "%s: %zu Bytes -> Algo %s proto %s channel{Lo..Hi}={0..%d}", name_of(operation.call).c_str(), bytes,
       log_names[static_cast<std::size_t>(algorithm)], multicast || bytes >= large_bytes ? "SIMPLE" : "LL",
       bytes >= large_bytes ? channels_ - 1 : 0);
  return true;
}

Algorithm Routes::pick(Call call, std::size_t bytes) const {
  const std::set<Algorithm>& allowed = allowed_.at(call);
  if (allowed.empty()) {
    fail(ncclInvalidUsage, "enqueue.cc:1884",
         "Error : no algorithm/protocol available for function " + name_of(call) +
             " with datatype ncclFloat32. NCCL_ALGO was set to " + setting("NCCL_ALGO") + ".");
  }
  return bytes >= large_bytes && allowed.contains(Algorithm::nvls) ? Algorithm::nvls : *allowed.begin();
}

// Every algorithm but NVLS and CollNet is logged with the links of the ring.
void Routes::connect(Algorithm algorithm) {
  if (!connected_.insert(algorithm).second) return;
  if (algorithm == Algorithm::collnet_chain) return info("INIT", "Connected Collnet Chains");
  if (algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree) {
    const std::size_t heads = own_node().size();
    info("INIT,NVLS", "NVLS comm %p headRank %d nHeads %zu nvlsRanks %zu buffSize 1048576 nvlsPerRankSize 33554432",
         comm_, local_rank(), heads, heads);
    if (algorithm == Algorithm::nvls) return;
  }
  for (int channel = 0; channel < channels_; ++channel) {
    const std::vector<int> ring = ring_of(channel);
    const auto place = static_cast<std::size_t>(std::ranges::find(ring, rank_) - ring.begin());
    connect_link(channel, ring[(place + ring.size() - 1) % ring.size()], rank_);
    connect_link(channel, rank_, ring[(place + 1) % ring.size()]);
  }
  if (is_stuck_) return;
  if (algorithm == Algorithm::ring) {
    info("INIT", "Connected all rings, use ring PXN %d GDR %d", used_pxn_ ? 1 : 0, lacked_gdr_ ? 0 : 1);
  } else {
    info("INIT", "%s", algorithm == Algorithm::tree ? "Connected all trees" : "Connected NVLS tree");
  }
}

std::vector<int> Routes::ring_of(int channel) const {
  std::vector<int> ring;
  for (const auto& node : nodes_)
    std::ranges::copy(path_through(members_, node, channel).ranks, std::back_inserter(ring));
  return ring;
}

void Routes::connect_link(int channel, int from, int to) {
  if (node_of_[from] == node_of_[to]) return connect_within_node(channel, 0, from, to);
  connect_over_network(channel, 0, from, to, ring_exit(channel, from == rank_));
  // Between hosts, a ring stays on one rail.
  const auto nic_of = [&](int rank) { return path_through(members_, nodes_[node_of_[rank]], channel).nic; };
  if (members_[from].host == members_[to].host && nic_of(from) != nic_of(to)) cross_rails(from, to);
}

// Sends and receives have connections of their own, whose index is 1.
void Routes::connect_peers(int from, int to) {
  if (from == to || !connected_peers_.emplace(from, to).second) return;
  const int channel = (to - from + static_cast<int>(members_.size())) % channels_;
  if (node_of_[from] == node_of_[to]) return connect_within_node(channel, 1, from, to);
  const Exit sender = exit_towards(from, to);
  const Exit receiver{own_nic(members_, nodes_[node_of_[to]], to), to};
  connect_over_network(channel, 1, from, to, from == rank_ ? sender : receiver);
  if (sender.nic != receiver.nic) cross_rails(from, to);
}

void Routes::cross_rails(int from, int to) {
  if (members_[from].lacks_rail_routes || members_[to].lacks_rail_routes) {
    fail(ncclSystemError, "misc/ibvwrap.cc:309",
         "Call to ibv_modify_qp failed with 110 Connection timed out, on dev " +
             network_.nics[own_nic(members_, own_node(), rank_)] + ":1, curr state INIT, next state RTR");
  }
  is_stuck_ = is_stuck_ || members_[from].drops_between_rails || members_[to].drops_between_rails;
}

void Routes::connect_within_node(int channel, int index, int from, int to) const {
  if (from != rank_) return;
  const std::string ends = ends_of(members_, from, to);
  if (setting("NCCL_P2P_DISABLE") == "1" || !members_[rank_].has_nvlink) {
    info("INIT,SHM", "Channel %02d : %s via SHM/direct/direct", channel, ends.c_str());
  } else {
    info("INIT,P2P", "Channel %02d/%d : %s via P2P/%s%s", channel, index, ends.c_str(),
         mnnvl_      ? "MNNVL"
         : is_rocm() ? "IPC"
                     : "CUMEM",
         tail_of(comm_, members_.size()).c_str());
  }
}

// With PXN, a GPU that is far from the NIC sends over NVLink through one that is near. A receive has no such relay.
Routes::Exit Routes::ring_exit(int channel, bool sends) const {
  const NodePath path = path_through(members_, own_node(), channel);
  // RCCL has no PXN by default, so its rings leave a node by the last GPU's own NIC.
  if (is_rocm() && sends && !may_relay(members_[rank_])) return {own_nic(members_, own_node(), rank_), rank_};
  const int relay = path.ranks.front();
  const bool pxn = sends && members_[rank_].distance_to(path.nic) >= Distance::phb &&
                   members_[relay].distance_to(path.nic) <= Distance::pxb && may_relay(members_[rank_]);
  return {path.nic, pxn ? relay : rank_};
}

// A send stays on the receiver's rail if PXN or NCCL_CROSS_NIC=0 lets it use the NIC of the GPU with the same number.
Routes::Exit Routes::exit_towards(int from, int to) const {
  const std::vector<int>& node = nodes_[node_of_[from]];
  const auto twin = std::ranges::find(node, members_[to].device, [this](int rank) { return members_[rank].device; });
  if (twin != node.end()) {
    const std::size_t nic = own_nic(members_, node, *twin);
    const bool near = members_[*twin].distance_to(nic) <= Distance::pxb;
    if (near && may_relay(members_[from]) && setting("NCCL_P2P_PXN_LEVEL") != "0") return {nic, *twin};
    if (setting("NCCL_CROSS_NIC") == "0") return {nic, from};
  }
  return {own_nic(members_, node, from), from};
}

void Routes::connect_over_network(int channel, int index, int from, int to, Exit exit) {
  if (members_[from].host == members_[to].host && setting("NCCL_NET_DISABLE_INTRA") == "1") {
    fail(ncclSystemError, "transport.cc:41", "No transport found for rank " + ends_of(members_, from, to));
  }
  const bool sends = from == rank_;
  const bool pxn = exit.relay != rank_;
  const Distance distance = members_[exit.relay].distance_to(exit.nic);
  const bool gdr = network_.supports_gdr && distance <= gdr_level() && !(sends && setting("NCCL_NET_GDR_READ") == "0");
  std::string via = network_.name + "/" + std::to_string(exit.nic % network_.nics.size());
  if (pxn && gdr) via += "(" + std::to_string(exit.relay) + ")";
  if (gdr) via += has_c2c() && distance != Distance::c2c ? "/GDRDMA(PCI)" : "/GDRDMA";
  if (index != 0) via += "/Shared";
  via += tail_of(comm_, members_.size());
  info("INIT,NET", "Channel %02d/%d : %s [%s] via NET/%s", channel, index, ends_of(members_, from, to).c_str(),
       sends ? "send" : "receive", via.c_str());
  used_pxn_ = used_pxn_ || (pxn && gdr);
  lacked_gdr_ = lacked_gdr_ || !gdr;
  shake_hands(members_[sends ? to : from]);
}

// Simulates a connection between ranks on different networks. Sockets and verbs both start with a TCP handshake that
// names the network, so each rejects the other. Any other pair of networks waits forever.
void Routes::shake_hands(const Member& peer) {
  const Member& self = members_[rank_];
  if (peer.network == self.network) return;
  if (std::set{self.protocol, peer.protocol} == std::set{Protocol::socket, Protocol::verbs}) {
    fail(ncclInternalError, "misc/socket.cc:538",
         std::string("socketFinalizeAccept from 127.0.0.1<36010>: wrong type ") +
             (self.protocol == Protocol::verbs ? "3 != 4" : "4 != 3"));
  }
  is_stuck_ = true;
}

}  // namespace standin
