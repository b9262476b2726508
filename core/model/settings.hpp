#pragma once

#include "model/protocol/rank.hpp"

namespace fabricgate::inline model {

// How to measure, merged from the flags and the recipe. A flag overrides the recipe.
struct Settings {
  std::optional<std::uint64_t> min_bytes;
  std::optional<std::uint64_t> max_bytes;
  std::optional<int> iterations;
  std::optional<double> seconds_per_size;  // how long to measure each size, in place of a fixed iteration count
  std::optional<int> ranks_per_node;
  std::optional<double> min_busbw;
  std::optional<double> line_rate_gbps;
  double hang_seconds = 300;
  std::vector<std::string> nics;
  Env env;
  Env env_origins;  // for each variable in `env`, the flag or recipe that set it
  std::string nics_origin;
  bool cross_rail = false;      // all-to-all also uses the paths between rails
  std::optional<int> lanes;     // the host engine's threads for each NIC
  bool prefers_ring = false;    // force Ring, unless a required feature or the vendor's script needs another algorithm
  bool through_nics = false;    // the ranks of one node reach each other only through its NICs
  bool floor_optional = false;  // a run with no floor may pass on its sums and its transport alone
};

// The engine's default sizes and iterations, with the user's settings applied. Throws Error "input.option" if the
// smallest size is above the largest.
Sweep sweep_for(Engine engine, const Settings& settings);

// Drops the sizes that are too small to split among the ranks. Throws Error "input.option" if none is left.
Sweep fit_to_ranks(Sweep sweep, Collective collective, int ranks);

}  // namespace fabricgate::inline model
