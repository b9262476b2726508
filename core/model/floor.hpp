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
  std::string arithmetic;  // how the figure was calculated, for reports
  FABRICGATE_FIELDS(gbs, origin, arithmetic)
};

// A derived floor applies only from this size up, because smaller buffers do not saturate the links.
inline constexpr std::uint64_t derived_floor_from_bytes = std::uint64_t{4} << 30U;

// The floor that the nodes' hardware implies.
struct Derivation {
  std::optional<Floor> floor;
  std::string why_none;     // why there is no floor, for reports
  std::string caveat;       // why a healthy run may miss the floor; a miss is then inconclusive
  bool needs_ring = false;  // the floor is valid only with NCCL_ALGO=Ring
  std::uint64_t from_bytes = derived_floor_from_bytes;
  std::optional<double> line_rate_gbs;  // the total rate of one node's compute NICs
  std::optional<double> nvlink_gbs;     // the NVLink rate of one GPU
};

// All the floors that could apply to a job. choose_floor picks one of them.
struct Floors {
  std::optional<Floor> stated;              // from --min-busbw or the recipe
  std::map<std::uint64_t, Floor> baseline;  // by size
  std::string baseline_algorithm;           // the NCCL_ALGO that the baseline was measured with
  Derivation derived;
  bool derived_waived = false;  // accept a run that meets the stated floor, even far below the derived one
  bool optional = false;        // see Settings::floor_optional
};

}  // namespace fabricgate::inline model
