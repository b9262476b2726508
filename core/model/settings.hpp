#pragma once

#include "model/protocol/rank.hpp"

namespace fabricgate::inline model {

// What the flags, and then the recipe, say of how to measure.
struct Settings {
  std::optional<std::uint64_t> min_bytes;
  std::optional<std::uint64_t> max_bytes;
  std::optional<int> iterations;
  std::optional<double> seconds_per_size;  // in place of a fixed count of iterations
  std::optional<int> ranks_per_node;
  std::optional<double> min_busbw;
  std::optional<double> line_rate_gbps;
  double hang_seconds = 300;
  std::vector<std::string> nics;
  Env env;
  Env env_origins;  // a flag or a recipe, for each variable
  std::string nics_origin;
};

// Throws Error "input.option" if the sizes are the wrong way round.
Sweep sweep_for(Engine engine, const Settings& settings);

}  // namespace fabricgate::inline model
