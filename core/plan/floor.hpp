// Works out the floors that apply to a job.
#pragma once

#include "config/recipe/recipe.hpp"
#include "config/recipe/reference.hpp"
#include "model/floor.hpp"

namespace fabricgate::plan {

// The first of the flag and the recipe's constraint for this check.
Floors stated_floors(std::optional<double> min_busbw, const config::Recipe& recipe, const Check& check);

struct JobShape {
  std::vector<const NodeFacts*> nodes;
  std::vector<const Detection*> detections;  // of the network, one for each node
  std::string fabric;
  int gpus_per_node = 0;
  bool one_domain = false;  // NVLink joins all the ranks, so the network plays no part
  bool ring_only = false;   // a setting keeps NCCL from reducing in the NVLink switches
};

// From what the hardware should do, never from what it did.
Derivation derive_floor(const JobShape& shape, const References& references);

}  // namespace fabricgate::plan
