// The bandwidth that a run must reach, and where that figure comes from.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "fabricgate/fields.hpp"

namespace fabricgate::inline model {

enum class FloorOrigin { flag, recipe, baseline, derived };
constexpr std::array<std::string_view, 4> spellings(FloorOrigin) {
  return {"--min-busbw", "recipe", "baseline", "derived"};
}

struct Floor {
  double gbs = 0;
  FloorOrigin origin = FloorOrigin::flag;
  std::string arithmetic;
  FABRICGATE_FIELDS(gbs, origin, arithmetic)
};

// Smaller sizes do not fill the links.
inline constexpr std::uint64_t derived_floor_from_bytes = std::uint64_t{4} << 30U;

struct Derivation {
  std::optional<Floor> floor;
  std::string why_none;
  bool needs_ring = false;
  std::optional<double> line_rate_gbs;  // of one node's compute NICs
  std::optional<double> nvlink_gbs;     // of one GPU
};

struct Floors {
  std::optional<Floor> stated;
  std::map<std::uint64_t, Floor> baseline;  // by size
  std::string baseline_algorithm;           // the NCCL_ALGO that it was measured under
  Derivation derived;
  bool derived_waived = false;
};

}  // namespace fabricgate::inline model
