// What RoCE and InfiniBand share: NCCL drives both through verbs, under the same network names.
#pragma once

#include "fabricgate/images.hpp"
#include "fabricgate/rdma.hpp"

namespace fabricgate::rdma {

// Only the link layer in a process's device list tells the two fabrics apart.
inline std::vector<Carrier> verbs_carriers(Fabric fabric) {
  const std::string link_layer = link_layer_of(fabric);
  std::vector<Carrier> carriers{{.network = "host", .provider = "verbs", .link_layer = link_layer}};
  for (const char* network : {"IB*", "*IB", "*-IB*", "*_IB*", "*RDMA*", "*RoCE*", "*verbs*", "SPCX*", "*ANP"}) {
    carriers.push_back({.network = network, .link_layer = link_layer});
  }
  // An unknown network may be a fork, or may only share its process with the list of ports.
  carriers.push_back({.network = "*", .link_layer = link_layer, .opaque = true});
  carriers.push_back({.network = "UCX*", .opaque = true});
  for (const char* network : {"*Libfabric", "OFI"}) {
    carriers.push_back({.network = network, .provider = "verbs", .opaque = true});
  }
  return carriers;
}

inline std::vector<Counter> verbs_counters() {
  using enum CounterKind;
  // Soft-RoCE counts only packets, which hold 4096 bytes at most.
  std::vector<Counter> counters{
      {"port_xmit_data", sent, "mlx5*", 4}, {"tx_bytes", sent, "bnxt*"}, {"sent_pkts", sent, "", 4096}};
  const auto add = [&](CounterKind kind, std::initializer_list<const char*> names) {
    for (const char* name : names) counters.push_back({name, kind});
  };
  add(retransmission,
      {"packet_seq_err", "out_of_sequence", "implied_nak_seq_err", "local_ack_timeout_err", "roce_adp_retrans",
       "to_retransmits", "seq_err_naks_rcvd", "rcvd_seq_err", "out_of_seq_request"});
  add(drop, {"port_rcv_errors", "port_xmit_discards", "symbol_error", "rx_icrc_encapsulated", "rx_roce_discards",
             "oos_drop_count", "rx_prio*_discards", "rx_discards_phy", "rx_crc_errors_phy"});
  add(link_flap, {"link_downed", "link_error_recovery"});
  add(pause, {"rx_prio*_pause", "tx_prio*_pause"});
  add(congestion, {"np_ecn_marked_roce_packets", "np_cnp_sent", "rp_cnp_handled"});
  return counters;
}

// All but the name, the words and the resources.
inline Description verbs_description(Fabric fabric) {
  return {.env = {{"NCCL_IB_DISABLE", "0"}},
          .pin_env = {{"NCCL_NET", "IB"}, {"NCCL_NET_PLUGIN", "none"}},
          .unset_env = {"FI_*"},
          .image = ngc_image(),
          // Vendors' forks print the device list under their own name.
          .expected_banners = {"NET/*Using*:*/" + link_layer_of(fabric)},
          .forbidden_banners = {"Using network Socket", "via NET/Socket"},
          .carriers = verbs_carriers(fabric),
          .provider = "verbs",
          .counters = verbs_counters()};
}

inline Env verbs_env(const WorkloadRequest& request) {
  Env env = bootstrap_env(request.node);
  std::vector<std::string> ports;
  for (const Nic& nic : request.detection.nics) {
    if (nic.name != nic.pci) ports.push_back(nic.name + ":" + std::to_string(nic.port));
  }
  // Without `=`, mlx5_1 also matches mlx5_10. An empty list would match every port, where `^` matches none.
  env["NCCL_IB_HCA"] = ports.empty() ? "^" : "=" + join(ports, ",");
  return env;
}

}  // namespace fabricgate::rdma
