// What RoCE and InfiniBand share: NCCL drives both through verbs, under the same network names.
#pragma once

#include "fabricgate/images.hpp"
#include "fabricgate/rdma.hpp"
#include "fabricgate/verbs_readiness.hpp"

namespace fabricgate::rdma {

// Only the link layer in a process's device list tells the two fabrics apart.
inline std::vector<Carrier> verbs_carriers(Fabric fabric) {
  const std::string link_layer = link_layer_of(fabric);
  std::vector<Carrier> carriers{{.network = "host", .provider = "verbs", .link_layer = link_layer}};
  for (const char* network : {"IB*", "*IB", "*-IB*", "*_IB*", "*RDMA*", "*RoCE*", "*verbs*", "SPCX*", "*ANP"}) {
    carriers.push_back({.network = network, .link_layer = link_layer});
  }
  // An unknown network name proves nothing: it may be a fork of the verbs transport, or an unrelated network in a
  // process that also listed its ports.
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
  std::vector<Counter> counters{{"port_xmit_data", sent, "mlx5*", 4},
                                {"tx_bytes", sent, "bnxt*"},
                                {"tx_rdma_ucast_bytes", sent, "ionic*"},
                                {"sent_pkts", sent, "", 4096}};
  const auto add = [&](CounterKind kind, std::initializer_list<const char*> names) {
    for (const char* name : names) counters.push_back({name, kind});
  };
  add(retransmission,
      {"packet_seq_err", "out_of_sequence", "implied_nak_seq_err", "local_ack_timeout_err", "roce_adp_retrans",
       "to_retransmits", "seq_err_naks_rcvd", "rcvd_seq_err", "out_of_seq_request"});
  add(drop, {"port_rcv_errors", "port_xmit_discards", "symbol_error", "rx_icrc_encapsulated", "rx_roce_discards",
             "oos_drop_count", "rx_prio*_discards", "rx_discards_phy", "rx_crc_errors_phy"});
  add(link_flap, {"link_downed", "link_error_recovery"});
  add(pause, {"rx_prio*_pause", "tx_prio*_pause", "rx_pfc_ena_frames_pri*"});
  add(congestion, {"np_ecn_marked_roce_packets", "np_cnp_sent", "rp_cnp_handled"});
  // The ionic driver has names of its own. It does misspell the fourth.
  add(retransmission, {"tx_rdma_ack_timeout", "req_tx_retry_excd_err", "req_rx_pkt_seq_err", "resp_rx_outouf_seq"});
  add(drop, {"resp_rx_outof_buf", "rx_rdma_mtu_discard_pkts"});
  add(pause, {"frames_rx_pripause", "frames_tx_pripause", "rx_pripause_*_1us_count"});
  add(congestion, {"rx_rdma_ecn_pkts", "rx_rdma_cnp_pkts", "tx_rdma_cnp_pkts"});
  return counters;
}

// The resources of the common device plugins for RDMA NICs. Their names do not tell the link layer.
inline std::vector<Resource> verbs_resources() {
  return {{.name = "rdma/hca_shared_devices_a", .shared = true, .pattern = "rdma/*"},
          {.name = "nvidia.com/mlnxnics"},
          {.name = "nvidia.com/sriov_resource", .pattern = "nvidia.com/sriov_resource*"},
          {.name = "nvidia.com/sriov_rdma", .pattern = "*sriov*rdma*"},
          {.name = "nvidia.com/hostdev", .pattern = "nvidia.com/hostdev*"}};
}

// The parts of the description that RoCE and InfiniBand share. The caller adds the name, class, summary, detection and
// resources.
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
          .probes = {.files = {default_topology_file}},
          .counters = verbs_counters()};
}

namespace detail {

// NCCL reads only 32 entries, so a device's ports are written as one bare device name where that selects the same
// ports.
inline std::string hca_list(const WorkloadRequest& request) {
  const std::vector<Nic>& nics = request.detection.nics;
  std::vector<std::string> entries;
  for (const Nic& nic : nics) {
    if (!nic.usable) continue;
    const auto chosen = std::ranges::count_if(nics, [&](const Nic& one) { return one.usable && one.name == nic.name; });
    const auto active = std::ranges::count_if(
        request.node.ports, [&](const RdmaPort& port) { return port.device == nic.name && port.state == "ACTIVE"; });
    const std::string entry = chosen > 1 && chosen == active ? nic.name : nic.name + ":" + std::to_string(nic.port);
    if (!has(entries, entry)) entries.push_back(entry);
  }
  // Without `=`, mlx5_1 also matches mlx5_10. An empty list would match every port, where `^` matches none.
  return entries.empty() ? "^" : "=" + join(entries, ",");
}

// Whether NCCL will drive the ports through a vendor's network plugin, such as SPCX or IBext. The libfabric plugin does
// not count, because it serves other fabrics.
inline bool has_vendor_plugin(const WorkloadRequest& request) {
  const auto is_vendor_plugin = [](const std::string& name) {
    const auto fits = [&](const char* pattern) { return matches(pattern, name); };
    return std::ranges::none_of(std::array{"", "none", "IB", "Socket", "*ofi*", "*libfabric*"}, fits);
  };
  const std::string network = value_of(request.env, "NCCL_NET");
  const std::string plugin = value_of(request.env, "NCCL_NET_PLUGIN");
  if (!network.empty()) return is_vendor_plugin(network);
  if (is_vendor_plugin(plugin)) return true;
  return plugin.empty() && request.node.nccl && std::ranges::any_of(request.node.nccl->offers, is_vendor_plugin);
}

}  // namespace detail

// Keeps the site's NCCL_IB_HCA, unless the job must use exactly the detected NICs and that list selects others.
inline Env verbs_env(const WorkloadRequest& request) {
  Env env = bootstrap_env(request);
  const std::string list = value_of(request.env, "NCCL_IB_HCA");
  const auto selects_as_detected = [&](const RdmaPort& port) {
    return port.state != "ACTIVE" || hca_list_selects(list, port) == (find_nic(request.detection, port) != nullptr);
  };
  const bool keeps =
      !list.empty() && (!request.detection.only_these || std::ranges::all_of(request.node.ports, selects_as_detected));
  if (!keeps) env["NCCL_IB_HCA"] = detail::hca_list(request);
  return env;
}

inline Workload verbs_workload(const WorkloadRequest& request) {
  Workload workload{.env = verbs_env(request)};
  // Do not pin NCCL's own IB transport, because the site's jobs use the vendor's plugin. A fallback to sockets still
  // shows in the log.
  if (detail::has_vendor_plugin(request)) workload.pin_env.emplace();
  const std::string list = value_of(workload.env.contains("NCCL_IB_HCA") ? workload.env : request.env, "NCCL_IB_HCA");
  for (const Nic& nic : request.detection.nics) {
    if (nic.usable && nccl_list_selects(list, nic.name, nic.port) && !has(workload.nics, nic.name))
      workload.nics.push_back(nic.name);
  }
  return workload;
}

}  // namespace fabricgate::rdma
