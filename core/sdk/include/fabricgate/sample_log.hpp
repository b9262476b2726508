// Writes the log of a made-up run, in the formats of NCCL 2.27 and nccl-tests 2.16, for a plugin's samples.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace fabricgate {

// An all-reduce on two hosts with two GPUs each, which completes with correct results.
struct SampleRun {
  std::vector<std::string> banners;  // lines that each rank logs while it sets up its network
  std::string network;               // as in "Using network IB"
  std::string via;                   // what follows "via" between hosts; the default is "NET/<network>/0/GDRDMA"
  bool one_domain = false;           // NVLink joins the hosts, so NCCL counts one node and every connection is `via`
  std::string algorithm = "RING";
  double busbw = 80;  // in GB/s
};

namespace detail {

constexpr int sample_ranks = 4;
constexpr std::array<std::uint64_t, 3> sample_sizes{2ULL << 30U, 4ULL << 30U, 8ULL << 30U};

inline std::string sample_host(int rank) {
  return rank < sample_ranks / 2 ? "gpu01" : "gpu02";
}

inline std::string sample_heading() {
  std::string text = "# Collective test starting: all_reduce_perf\n# nThread 1 nGpus 1 minBytes " +
                     std::to_string(sample_sizes.front()) + " maxBytes " + std::to_string(sample_sizes.back()) +
                     " step: 2(factor) warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0\n#\n"
                     "# Using devices\n";
  for (int rank = 0; rank < sample_ranks; ++rank) {
    text += "#  Rank  " + std::to_string(rank) + " Group  0 Pid   " + std::to_string(4000 + rank) + " on      " +
            sample_host(rank) + " device  " + std::to_string(rank % 2) + " [0000:1b:00] NVIDIA GB300\n";
  }
  return text;
}

inline std::vector<std::string> sample_setup(const SampleRun& run, int rank) {
  const std::string number = std::to_string(rank);
  const std::string local = std::to_string(rank % 2);
  std::vector<std::string> lines{"NCCL version 2.27.7+cuda12.8", "cudaDriverVersion 12080"};
  lines.insert(lines.end(), run.banners.begin(), run.banners.end());
  lines.push_back("Using network " + run.network);
  if (run.one_domain) {
    lines.emplace_back("MNNVL busId 0x1b000 fabric UUID 12ab.34cd cliqueId 0x7 state 3 healthMask 0xaa");
    lines.push_back("MNNVL 1 cliqueId 7 cliqueSize 4 cliqueRank " + number);
  }
  lines.push_back("comm 0x55aa rank " + number + " nRanks 4 nNodes " + (run.one_domain ? "1" : "2") +
                  " localRanks 2 localRank " + local + " MNNVL " + (run.one_domain ? "1" : "0"));
  lines.emplace_back(
      "16 coll channels, 16 collnet channels, 16 nvls channels, 16 p2p channels, 2 p2p channels per peer");
  lines.push_back("ncclCommInitRank comm 0x55aa rank " + number + " nranks 4 cudaDev " + local +
                  " nvmlDev 0 busId 1b000 commId 0x77 - Init COMPLETE");
  return lines;
}

// The ring leaves each host at its odd rank, and enters at its even one.
inline std::vector<std::string> sample_channels(const SampleRun& run, int rank) {
  const auto from = [](int sender) {
    return "Channel 00/0 : " + std::to_string(sender) + "[0] -> " + std::to_string((sender + 1) % sample_ranks) +
           "[1] ";
  };
  if (run.one_domain) return {from(rank) + "via " + (run.via.empty() ? "P2P/MNNVL" : run.via)};
  const std::string via = run.via.empty() ? "NET/" + run.network + "/0/GDRDMA" : run.via;
  if (rank % 2 == 1) return {from(rank) + "[send] via " + via};
  return {from(rank) + "via P2P/CUMEM", from((rank + sample_ranks - 1) % sample_ranks) + "[receive] via " + via};
}

inline std::string sample_rank_log(const SampleRun& run, int rank) {
  const std::string prefix = sample_host(rank) + ":" + std::to_string(4000 + rank) + ":" + std::to_string(4050 + rank) +
                             " [" + std::to_string(rank % 2) + "] NCCL INFO ";
  std::string text;
  const auto add = [&](const std::string& line) { text += prefix + line + "\n"; };
  for (const std::string& line : sample_setup(run, rank)) add(line);
  for (const std::string& line : sample_channels(run, rank)) add(line);
  if (rank != 0) return text;
  for (const std::uint64_t size : sample_sizes) {
    add("AllReduce: " + std::to_string(size) + " Bytes -> Algo " + run.algorithm +
        " proto SIMPLE channel{Lo..Hi}={0..15}");
  }
  return text;
}

inline std::string sample_table(const SampleRun& run) {
  const double algbw = run.busbw * sample_ranks / (2 * (sample_ranks - 1));
  std::string text =
      "#\n#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   "
      "busbw #wrong\n";
  for (const std::uint64_t size : sample_sizes) {
    std::array<char, 96> half{};
    (void)std::snprintf(half.data(), half.size(), "  %7.1f  %6.2f  %6.2f      0",
                        static_cast<double>(size) / algbw / 1e3, algbw, run.busbw);
    text += "  " + std::to_string(size) + "    " + std::to_string(size / 4) + "     float     sum      -1" +
            half.data() + half.data() + "\n";
  }
  return text + "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : " + std::to_string(run.busbw) + "\n#\n";
}

}  // namespace detail

inline std::string sample_nccl_log(const SampleRun& run) {
  std::string text = detail::sample_heading();
  for (int rank = 0; rank < detail::sample_ranks; ++rank) text += detail::sample_rank_log(run, rank);
  return text + detail::sample_table(run);
}

}  // namespace fabricgate
