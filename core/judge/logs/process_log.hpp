#pragma once

#include <memory>
#include <set>

#include "base/pattern_set.hpp"
#include "judge/logs/device_list.hpp"
#include "judge/logs/distance.hpp"
#include "judge/logs/nccl_line.hpp"
#include "judge/logs/plugin_lines.hpp"
#include "judge/logs/run.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

// A group of one rank's connections that have the same purpose, and the same text after "via" in their channel lines.
struct Connections {
  int rank = 0;
  std::string via;  // the text after "via", kept for quick comparison
  std::string transport;
  std::string network;
  int device = 0;
  bool gdr = false;
  bool point_to_point = false;  // they serve ncclSend and ncclRecv, and not a ring or a tree
  bool sends = false;
  bool receives = false;
  bool proxied = false;    // the traffic goes through another rank's GPU (NCCL's PXN)
  std::vector<int> peers;  // only the first few peer ranks, which is enough to tell whether any is on another host
  std::uint64_t count = 0;
  Quote quote;
};

// An operation that an algorithm line names.
struct LoggedOperation {
  std::optional<Collective> collective;  // NCCL logs it from 2.23 on
  std::uint64_t bytes = 0;
  bool one_block = false;  // `bytes` is one rank's block, and not the whole size
  auto operator<=>(const LoggedOperation&) const = default;
};

// What one process's NCCL log says. The struct's size does not grow with the length of the log.
struct ProcessLog {
  std::string host;
  std::uint64_t id = 0;
  std::uint64_t lines = 0;  // the number of log lines, not counting lines that only repeat a connection

  std::uint64_t first_line = 0;
  std::uint64_t progress_line = 0;  // where it last chose a network or completed a communicator
  bool logs_info = false;

  std::optional<int> nccl_version;
  // These two are pointers to keep the struct small, because torn lines can make up many processes.
  std::unique_ptr<Quote> version_line;
  std::unique_ptr<Interface> interface;
  PluginLines plugin;
  std::optional<Quote> network_line;
  std::string network;
  std::string provider;
  DeviceList devices;
  std::map<std::string, Quote> unopened;  // the RDMA devices that NCCL could not open
  DistanceLines distances;
  std::vector<Connections> connections;
  std::optional<Quote> nvlink_ring;  // the first ring that NCCL planned over NVLink
  std::optional<Quote> pcie_ring;    // the first ring that NCCL planned over PCIe

  // A training job has many communicators. The next fields describe the largest communicator, or the first of them if
  // several are equally large.
  int world_size = 0;
  std::map<int, int> rank_of_gpu;
  std::set<int> completed_ranks;
  bool counted_channels = false;
  std::optional<int> nccl_nodes;
  std::optional<int> local_ranks;
  bool renumbered = false;  // another communicator numbers the ranks differently

  Clique clique;
  std::optional<int> nvls_channels;
  std::map<LoggedOperation, std::vector<Algorithm>> algorithms;
  std::map<const std::string*, Quote> pattern_matches;
  Warnings warnings;
  Env settings;
  std::optional<int> driver_version;

  // Reads one line. For a channel line, returns the index of the entry in `connections` that counted it.
  std::optional<std::size_t> read(const NcclLine& line, const Place& place, const PatternSet& watched);
  std::vector<int> ranks() const;
};

// Whether the process has so few lines that it may only be another one, with a torn line glued to its host's name.
inline bool is_fragment(const ProcessLog& process) {
  constexpr std::uint64_t few_lines = 3;
  return process.lines <= few_lines;
}

inline bool uses_libfabric(std::string_view network) {
  return contains(network, "Libfabric") || network == "OFI";
}

// Whether this network may be using the verbs ports that the process listed.
inline bool uses_verbs(std::string_view network) {
  return !uses_libfabric(network) && network != "Socket";
}

// Returns the version as NCCL encodes it: 2.28.9 is 22809.
std::optional<int> parse_nccl_version(std::string_view line);
std::string version_text(int code);

}  // namespace fabricgate::judge
