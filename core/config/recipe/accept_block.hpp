// The `accept` section of a recipe's `fabricgate:` block.
#pragma once

#include <map>

#include "base/text/yaml_file.hpp"
#include "model/protocol/collective.hpp"
#include "model/stated.hpp"

namespace fabricgate::config {

// The stages of `accept`, in the order in which they run.
enum class AcceptStage { inventory, alone, loopback, pairs, rails, latency, leaves, cliques, scale, soak };
constexpr std::array<std::string_view, 10> spellings(AcceptStage) {
  return {"inventory", "alone", "loopback", "pairs", "rails", "latency", "leaves", "cliques", "scale", "soak"};
}

inline constexpr std::array scale_collectives{Collective::all_reduce, Collective::all_gather, Collective::alltoall};

struct AcceptBlock {
  std::string name;                                                     // of the cluster
  std::vector<AcceptStage> stages;                                      // empty for every stage that applies
  std::map<std::pair<AcceptStage, Collective>, Stated<double>> floors;  // in GB/s
  std::optional<Stated<double>> max_latency_us;
  std::optional<double> soak_seconds;
};

// Lays the section over `block`. Throws Error "input.recipe", naming the file and line.
void read_accept_block(const Yaml& section, AcceptBlock& block);

}  // namespace fabricgate::config
