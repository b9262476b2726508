#include "judge/logs/distance.hpp"

#include "judge/logs/process_log.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t most_devices_per_process = 128;

// The NCCL versions that introduced each form of the distance line.
constexpr int first_known_scale = 21207;
constexpr int nic_in_hex = 22105;
constexpr int gpu_by_rank = 22403;
constexpr int nic_in_two_parts = 22902;

// Converts the NIC id in a distance line to the index that channel lines use.
std::optional<int> nic_index(std::string_view logged, int version) {
  if (version < nic_in_hex || version >= nic_in_two_parts) return to_number<int>(logged);
  std::uint64_t id = 0;
  if (std::from_chars(logged.begin(), logged.end(), id, 16).ptr != logged.end()) return std::nullopt;
  return static_cast<int>(id & 0xffffff);  // the top bits identify the host
}

}  // namespace

// "... for GPU 81000 / HCA 0 (distance 6 > 4)" or "... for GPU/0-3 (rank 3) - NET/0-1 (distance 4 <= 6, read 1, ...".
void DistanceLines::read(const NcclLine& line, const Place& place) {
  Scanner scan{line.message};
  std::string gpu;
  std::string nic;
  if (!line.rest.empty() || !scan.skip_past(" for GPU")) return;
  if (scan.skip("/")) {
    if (!scan.skip_past("(rank ")) return;
    gpu = scan.word(")");
    if (!scan.skip(") - NET/") || !scan.skip_past("-")) return;
  } else {
    gpu = scan.word();
    if (!scan.skip(" / HCA ")) return;
  }
  nic = scan.word();
  int distance = 0;
  int level = 0;
  if (!scan.number_after("distance ", distance)) return;
  const bool refused = scan.skip(" > ");
  if (!(refused || scan.skip(" <= ")) || !scan.number(level) || scan.rest.empty()) return;

  if (pairs_.size() == most_devices_per_process && !pairs_.contains(gpu)) return;
  std::map<std::string, Pair>& nics = pairs_[gpu];
  // When NCCL turns GPUDirect off for a GPU-NIC pair, it reroutes the pair through the CPU and logs it again with a
  // larger distance. Keep the smallest distance, which is the real one.
  const auto known = nics.find(nic);
  if (known == nics.end() ? nics.size() == most_devices_per_process : known->second.distance <= distance) return;
  nics[nic] = {distance, refused ? std::optional(level) : std::nullopt, place.quote(line.text)};
}

void DistanceLines::read_bus_id(int rank, std::string_view text) {
  Scanner scan{text};
  if (bus_ids_.size() < most_devices_per_process && scan.skip_past(" busId ")) bus_ids_[rank] = scan.word();
}

std::optional<UsedDistance> DistanceLines::of(const Connections& connections, int nccl_version) const {
  if (connections.transport != "NET" || connections.network == "Socket" || connections.proxied) return std::nullopt;
  std::string gpu = std::to_string(connections.rank);
  if (nccl_version < gpu_by_rank) {
    const auto bus_id = bus_ids_.find(connections.rank);
    if (bus_id == bus_ids_.end()) return std::nullopt;
    gpu = bus_id->second;
  }
  const auto nics = pairs_.find(gpu);
  if (nics == pairs_.end()) return std::nullopt;
  const Pair* used = nullptr;
  const Pair* nearest = nullptr;
  for (const auto& [nic, pair] : nics->second) {
    if (nic_index(nic, nccl_version) == connections.device) used = &pair;
    if (nearest == nullptr || pair.distance < nearest->distance) nearest = &pair;
  }
  if (used == nullptr) return std::nullopt;
  UsedDistance found{.rank = connections.rank,
                     .distance = used->distance,
                     .nearest = nearest->distance,
                     .refused_above = connections.gdr ? std::nullopt : used->refused_above,
                     .quotes = {connections.quote, used->quote}};
  if (found.nearest < found.distance) found.quotes.push_back(nearest->quote);
  return found;
}

std::string_view distance_name(int distance, int nccl_version) {
  using Scale = std::array<std::string_view, 10>;
  static constexpr std::array<std::pair<int, Scale>, 4> newest_first{{
      {22705, {"LOC", "NVL", "NVB", "C2C", "PIX", "PXB", "P2C", "PXN", "PHB", "SYS"}},
      {22700, {"LOC", "NVL", "NVB", "C2C", "PIX", "PXB", "PXN", "P2C", "PHB", "SYS"}},
      {22600, {"LOC", "NVL", "NVB", "C2C", "PIX", "PXB", "PXN", "PHB", "SYS"}},
      {first_known_scale, {"LOC", "NVL", "NVB", "PIX", "PXB", "PXN", "PHB", "SYS"}},
  }};
  const auto index = static_cast<std::size_t>(distance);
  for (const auto& [since, scale] : newest_first) {
    if (nccl_version >= since) return index < scale.size() ? scale[index] : "";
  }
  return "";
}

}  // namespace fabricgate::judge
