// Works out the floors that apply to a job.
#pragma once

#include "config/recipe/recipe.hpp"
#include "config/recipe/reference.hpp"
#include "model/floor.hpp"

namespace fabricgate::plan {

// The floor from --min-busbw if it was given, or else from the recipe's constraint for this check.
Floors stated_floors(std::optional<double> min_busbw, const config::Recipe& recipe, const Check& check);

struct JobShape {
  std::vector<const NodeFacts*> nodes;
  std::vector<const Detection*> detections;  // what the selected plugin detected on each node
  std::string fabric;
  Collective collective = Collective::all_reduce;
  int gpus_per_node = 0;
  bool one_domain = false;  // all ranks are on one node or in one NVLink domain, so no NIC is used
  bool ring_only = false;   // a setting turns off NVLS, so only Ring's speed can be expected
  bool pxn_off = false;     // a setting or --cross-rail turns PXN off
  std::string not_ring;     // what rules out Ring, as in "NCCL_ALGO is set to Tree"; empty if nothing does
};

bool turns_pxn_off(const Env& env);

// Calculates a floor from the hardware's rated speeds. It never uses a measured speed.
Derivation derive_floor(const JobShape& shape, const References& references);

}  // namespace fabricgate::plan
