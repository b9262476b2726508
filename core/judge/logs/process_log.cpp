#include "judge/logs/process_log.hpp"

#include "base/error.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t most_peers = 32;
constexpr std::size_t most_kinds = 4096;

struct ChannelLine {
  int rank = 0;
  int peer = 0;
  std::string_view via;
  bool receives = false;
  bool point_to_point = false;
};

// Parses a channel line, which logs one connection: "Channel 00/0 : 7[7] -> 8[0] [send] via NET/IB/3/GDRDMA", or
// "Ring 00 : 7 -> 8 ..." in old releases.
std::optional<ChannelLine> parse_channel(std::string_view message) {
  Scanner scan{message};
  if (ChannelLine own; scan.skip("CollNet ") && scan.number_after(" : ", own.rank) && scan.skip_past(" via ")) {
    return ChannelLine{own.rank, own.rank, scan.rest, contains(message, " [receive]")};
  }
  if (!scan.skip("Channel ") && !scan.skip("Ring ")) return std::nullopt;
  const auto end_point = [&scan](int& rank) { return scan.number(rank) && (!scan.skip("[") || scan.skip_past("]")); };
  ChannelLine channel;
  int number = 0;
  int index = 0;
  if (!scan.number(number) || (scan.skip("/") && !scan.number(index)) || !scan.skip(" : ") ||
      !end_point(channel.rank) || !scan.skip(" -> ") || !end_point(channel.peer)) {
    return std::nullopt;
  }
  channel.receives = scan.skip(" [receive]");
  if (channel.receives) std::swap(channel.rank, channel.peer);
  scan.skip(" [send]");
  if (!scan.skip(" via ")) return std::nullopt;
  channel.via = scan.rest;
  // Rings and trees have index 0. Old releases log no index, but share buffers only among sends and receives.
  channel.point_to_point = index != 0 || contains(channel.via, "/Shared");
  return channel;
}

// Removes the suffixes that NCCL's forks and log collectors add to a channel line. Any other trailing text means that
// the line was garbled by interleaved output.
std::string_view without_suffix(std::string_view via) {
  for (const std::string_view suffix : {" comm 0x", " [", "\"", "\\n"}) via = via.substr(0, via.find(suffix));
  return trim(via);
}

bool parse_via(std::string_view via, Connections& connections) {
  Scanner scan{via};
  connections.transport = via == "direct shared memory" ? "SHM" : scan.word("/");
  if (connections.transport == "SHM") return true;
  if (!scan.skip("/")) return false;
  connections.network = scan.word("/");
  if (connections.transport == "P2P") return true;
  if (!goes_through_nic(connections.transport) || !scan.skip("/") || !scan.number(connections.device)) return false;
  int proxy = 0;
  connections.proxied = scan.skip("(");
  if (connections.proxied && !(scan.number(proxy) && scan.skip(")"))) return false;
  connections.gdr = scan.skip("/GDRDMA");
  if (connections.gdr && scan.skip("(") && !scan.skip_past(")")) return false;
  // Further flags such as /Shared may follow. But a partial "/GDRDMA" is a truncated line, not a flag.
  return scan.rest.empty() || (scan.rest.starts_with('/') && !std::string_view("/GDRDMA").starts_with(scan.rest) &&
                               !contains(scan.rest, " "));
}

std::optional<std::size_t> add_channel(ProcessLog& log, const ChannelLine& channel, const NcclLine& line,
                                       const Place& place) {
  // Sends are kept apart from receives, so that their peers show which NIC sent to whom.
  const auto same_purpose = [&](const Connections& known) {
    return known.point_to_point == channel.point_to_point &&
           (!known.point_to_point || known.receives == channel.receives);
  };
  const auto find = [&](std::string_view via) {
    return std::ranges::find_if(log.connections, [&](const Connections& known) {
      return known.rank == channel.rank && same_purpose(known) && known.via == via;
    });
  };
  auto known = find(channel.via);
  if (known == log.connections.end()) known = find(without_suffix(channel.via));
  if (known == log.connections.end()) {
    Connections added{.rank = channel.rank,
                      .via = std::string(without_suffix(channel.via)),
                      .point_to_point = channel.point_to_point,
                      .quote = place.quote(line.text)};
    if (!parse_via(added.via, added)) return std::nullopt;
    if (log.connections.size() == most_kinds) {
      throw Error("input.limit"_id,
                  place.file + ": one process has more than " + counted(most_kinds, "kind") + " of connection");
    }
    known = log.connections.insert(known, std::move(added));
  }
  ++known->count;
  (channel.receives ? known->receives : known->sends) = true;
  if (known->peers.size() < most_peers && !has(known->peers, channel.peer)) known->peers.push_back(channel.peer);
  return static_cast<std::size_t>(known - log.connections.begin());
}

// Parses "comm 0x1 rank 0 nranks 8 cudaDev 0 ... - Init COMPLETE" and "comm 0x1 rank 0 nRanks 8 nNodes 2 ... MNNVL 0".
void read_communicator(ProcessLog& log, const NcclLine& line, const Place& place) {
  Scanner scan{line.message};
  int rank = 0;
  int size = 0;
  if (!scan.skip_past("comm 0x") || !scan.number_after(" rank ", rank)) return;
  const bool shape_line = scan.skip(" nRanks ");
  if (!(shape_line || scan.skip(" nranks ")) || !scan.number(size) || !scan.skip(" ") || rank >= size) return;
  require_rank_count(size, place);
  if (contains(scan.rest, "Init COMPLETE")) log.progress_line = place.line;
  if (log.world_size != 0 && size != log.world_size) log.renumbered = true;
  if (size < log.world_size) return;
  if (size > log.world_size) {
    log.world_size = size;
    log.rank_of_gpu.clear();
    log.completed_ranks.clear();
    log.nccl_nodes.reset();
    log.local_ranks.reset();
  }
  int figure = 0;
  if (shape_line) {
    if (scan.skip("nNodes ") && scan.number(figure) && scan.skip(" ")) log.nccl_nodes = figure;
    if (scan.skip("localRanks ") && scan.number(figure) && scan.skip(" ")) log.local_ranks = figure;
    if (scan.number_after(" MNNVL ", figure) && !log.clique.multi_node) {
      log.clique.multi_node = figure != 0;
      log.clique.quotes.push_back(place.quote(line.text));
    }
  } else if (scan.skip("cudaDev ") && scan.number(figure)) {
    log.distances.read_bus_id(rank, scan.rest);
    if (log.rank_of_gpu.try_emplace(figure, rank).first->second != rank) {
      log.renumbered = true;
    } else if (contains(scan.rest, "Init COMPLETE")) {
      log.completed_ranks.insert(rank);
    }
  }
}

void read_clique(Clique& clique, const NcclLine& line, const Place& place) {
  Scanner scan{line.message};
  int size = 0;
  if (scan.skip_past("fabric UUID ")) {
    clique.fabric_uuid = scan.word();
  } else if (!clique.size && scan.skip_past(" cliqueId ")) {
    clique.id = scan.word();
    if (scan.number_after("cliqueSize ", size) && scan.skip(" ")) clique.size = size;
    clique.quotes.insert(clique.quotes.begin(), place.quote(line.text));
  }
}

// A log has an algorithm line for every operation, so this avoids the cost of find_collective.
std::optional<Collective> logged_collective(std::string_view name) {
  if (name == "AllReduce") return Collective::all_reduce;
  if (name == "AllGather") return Collective::all_gather;
  if (name == "ReduceScatter") return Collective::reduce_scatter;
  return std::nullopt;
}

// Parses "AllReduce: 1024 Bytes -> Algo NVLS proto ..." or "... -> Kernel NAME". Up to 2.23, NCCL logs the algorithm's
// number instead of its name, and the whole size instead of the count that the caller passed.
void read_algorithm(ProcessLog& log, const NcclLine& line, const Place& place) {
  constexpr std::array<std::string_view, 7> names{"TREE",      "RING", "COLLNET_DIRECT", "COLLNET_CHAIN", "NVLS",
                                                  "NVLS_TREE", "PAT"};
  Scanner scan{line.message};
  LoggedOperation operation;
  if (!scan.number(operation.bytes)) {
    operation.collective = logged_collective(scan.word(" :"));
    if (!operation.collective || !scan.number_after(": ", operation.bytes)) return;
  }
  if (!(scan.skip(" Bytes -> Algo ") || scan.skip(" Bytes -> Kernel "))) return;
  std::string_view name = scan.word();
  if (const auto number = to_number<std::size_t>(name); number && *number < names.size()) {
    name = names[*number];
  } else {
    operation.one_block =
        operation.collective == Collective::all_gather || operation.collective == Collective::reduce_scatter;
  }
  if (scan.rest.empty() || (log.algorithms.size() >= most_kinds && !log.algorithms.contains(operation))) return;
  std::vector<Algorithm>& chosen = log.algorithms[operation];
  if (chosen.size() < names.size() && std::ranges::find(chosen, name, &Algorithm::name) == chosen.end()) {
    chosen.push_back({std::string(name), place.quote(line.text)});
  }
}

// Parses "Pattern 4, crossNic 0, nChannels 8, bw 24.0/24.0, type NVL/PXN, ...". The first type is the ring's slowest
// path within the host.
void read_ring(ProcessLog& log, const NcclLine& line, const Place& place) {
  constexpr std::array<std::string_view, 4> over_pcie{"PIX", "PXB", "PHB", "SYS"};
  Scanner scan{line.message};
  if (!scan.skip_past(", type ")) return;
  const std::string_view path = scan.word("/");
  if (!log.nvlink_ring && (path == "NVL" || path == "NVB")) log.nvlink_ring = place.quote(line.text);
  if (!log.pcie_ring && has(over_pcie, path)) log.pcie_ring = place.quote(line.text);
}

void read_unopened(ProcessLog& log, const NcclLine& line, const Place& place) {
  constexpr std::size_t most_unopened = 128;
  Scanner scan{line.message};
  if (!line.rest.empty() || log.unopened.size() == most_unopened || !scan.skip_past(": Unable to open device ")) return;
  log.unopened.try_emplace(place.quote(scan.word(" \t\r\"\\")).text, place.quote(line.text));
}

void read_warning(ProcessLog& log, const NcclLine& line, const Place& place) {
  read_unopened(log, line, place);
  if (Warning* added = add_warning(log.warnings, line.message, line.text, place)) added->time = time_in(line.before);
}

// Parses "Bootstrap: Using eth0:192.0.2.11<0>".
void read_interface(ProcessLog& log, const NcclLine& line, const Place& place) {
  Scanner scan{line.message};
  scan.skip_past("Using ");
  scan.skip("[0]");
  log.interface =
      std::make_unique<Interface>(Interface{.name = place.quote(scan.word(":")).text, .quote = place.quote(line.text)});
  if (scan.skip(":")) log.interface->address = place.quote(scan.word("<% ")).text;
}

// Parses "NCCL_IB_TC set by environment to 106." and "NCCL_IB_HCA set to mlx5_0".
void read_setting(Env& settings, std::string_view message) {
  Scanner scan{message};
  const std::string_view name = scan.word();
  if (settings.size() >= 256 || !(scan.skip(" set by environment to ") || scan.skip(" set to "))) return;
  if (scan.rest.ends_with('.')) scan.rest.remove_suffix(1);
  settings.try_emplace(std::string(name), scan.rest.substr(0, 500));
}

// Parses "16 coll channels, 16 nvls channels, ...", which ends the set-up of a communicator's connections.
void read_channel_counts(ProcessLog& log, std::string_view message) {
  log.counted_channels = true;
  const std::string_view head = message.substr(0, message.find(" nvls channels"));
  const auto channels = head == message ? std::nullopt : to_number<int>(head.substr(head.rfind(' ') + 1));
  if (channels) log.nvls_channels = std::max(*channels, log.nvls_channels.value_or(0));
}

void read_setup(ProcessLog& log, const NcclLine& line, const Place& place) {
  const std::string_view message = line.message;
  if (message.starts_with("NET/Plugin") || message.starts_with("Plugin name ")) {
    log.plugin.read(line, place);
  } else if (message.starts_with("NET/")) {
    log.devices.read(line, place);
    Scanner scan{message};
    // If another line interrupted this one right after the provider's name, the name may be truncated.
    if ((scan.skip_past("Selected Provider is ") || scan.skip_past("Selected provider is ")) &&
        (line.rest.empty() || contains(scan.rest, " "))) {
      log.provider = lower(scan.word(" ,;"));
    }
  } else if (message.starts_with("Using network ") && line.rest.empty()) {
    log.network = message.substr(std::string_view("Using network ").size());
    log.network_line = place.quote(line.text);
    log.progress_line = place.line;
  } else if (message.starts_with("GPU Direct RDMA ")) {
    log.distances.read(line, place);
  } else if (message.starts_with("NCCL_")) {
    if (line.rest.empty()) read_setting(log.settings, message);
    log.plugin.read(line, place);
  } else if (message.starts_with("Bootstrap: Using ") || message.starts_with("Bootstrap : Using ")) {
    read_interface(log, line, place);
  } else if (message.starts_with("Pattern 4,")) {
    read_ring(log, line, place);
  } else if (message.starts_with("cudaDriverVersion ")) {
    log.driver_version = to_number<int>(message.substr(message.find(' ') + 1));
  } else if (message.starts_with("MNNVL ")) {
    read_clique(log.clique, line, place);
  } else if (contains(message, " Bytes -> ")) {
    read_algorithm(log, line, place);
  } else if (contains(message, "comm 0x")) {
    read_communicator(log, line, place);
  } else if (contains(message, " coll channels, ") || contains(message, " nvls channels")) {
    read_channel_counts(log, message);
  } else if (!log.nccl_version) {
    log.nccl_version = parse_nccl_version(message);
    if (log.nccl_version) log.version_line = std::make_unique<Quote>(place.quote(line.text));
  }
}

}  // namespace

void require_rank_count(int ranks, const Place& place) {
  if (ranks > max_ranks) {
    throw Error("input.limit"_id,
                place.file + ":" + std::to_string(place.line) + ": more than " + counted(max_ranks, "rank"),
                "Check that this is an NCCL log.");
  }
}

std::optional<int> parse_nccl_version(std::string_view line) {
  Scanner scan{line};
  std::uint8_t major = 0;
  std::uint8_t minor = 0;
  std::uint8_t patch = 0;
  if (!scan.skip_past("CCL version ")) return std::nullopt;
  scan.skip(": ");
  if (!(scan.number(major) && scan.skip(".") && scan.number(minor) && scan.skip(".") && scan.number(patch))) return {};
  return major * 10000 + minor * 100 + patch;
}

std::string version_text(int code) {
  return std::to_string(code / 10000) + "." + std::to_string(code / 100 % 100) + "." + std::to_string(code % 100);
}

std::optional<std::size_t> ProcessLog::read(const NcclLine& line, const Place& place, const PatternSet& watched) {
  ++lines;
  logs_info = logs_info || !line.warning;
  std::optional<std::size_t> kind;
  if (const auto channel = parse_channel(line.message)) {
    // An interrupted line does not count as a connection. It is still matched against the watched patterns below,
    // because it may show a forbidden banner.
    if (line.rest.empty()) kind = add_channel(*this, *channel, line, place);
    if (kind && connections[*kind].count > 1) return kind;
  } else if (line.warning) {
    read_warning(*this, line, place);
  } else {
    read_setup(*this, line, place);
  }
  for (const std::string* pattern : watched.find(line.text)) {
    if (!pattern_matches.contains(pattern)) pattern_matches[pattern] = place.quote(line.text);
  }
  return kind;
}

std::vector<int> ProcessLog::ranks() const {
  std::vector<int> own;
  for (const auto& entry : rank_of_gpu) own.push_back(entry.second);
  return own;
}

}  // namespace fabricgate::judge
