// Which fabric the user asked for, and which one the nodes will use.
#pragma once

#include <memory>

#include "fabricgate/detection.hpp"
#include "fabricgate/text.hpp"
#include "model/protocol/gpu_vendor.hpp"
#include "model/protocol/rank.hpp"
#include "model/requirements.hpp"

namespace fabricgate::inline model {

// The fabric that was asked for, if any.
struct Choice {
  const config::Plugin* plugin = nullptr;  // null means that detection chooses
  std::string origin = "detection";        // where the choice came from, such as "--fabric"
  bool by_user = true;                     // false if a launcher chose the fabric from the cluster's resources
  Parameters parameters;                   // passed to whichever plugin is selected
  std::shared_ptr<const Requirements> requirements = std::make_shared<Requirements>();
  std::shared_ptr<const GpuVendors> gpu_vendors = std::make_shared<GpuVendors>();
  Engine engine = Engine::nccl;  // of the check that the fabric is chosen for
  // Fabrics to test as they are, such as a baseline's, even if the nodes have one that refines them.
  std::vector<std::string> unrefined;

  // Why detection must not choose this fabric, if it must not.
  std::optional<std::string> passes_over(const Description& fabric) const {
    if (fabric.nccl_only && engine == Engine::host) return "only NCCL can use it";
    if (!fabric.refines.empty() && has(unrefined, fabric.refines) && !has(unrefined, fabric.name))
      return fabric.refines + " is tested instead";
    return std::nullopt;
  }
};

// What one plugin detected on each node.
struct Candidate {
  const config::Plugin* plugin = nullptr;
  std::vector<Detection> on_nodes;
};

// The fabric of one class that the nodes will use.
struct Selection {
  const config::Plugin* plugin = nullptr;  // null if no fabric could be selected
  Choice choice;
  std::vector<Detection> on_nodes;    // what the selected plugin detected on each node
  std::vector<Candidate> candidates;  // every plugin of the class
  std::vector<Finding> findings;      // why no fabric was selected, or the faults of the selected one
  bool tied = false;                  // two fabrics have the same bandwidth, so the user must choose
  bool refinement_unused = false;     // some node has a fabric that refines the selected one

  // Whether the user named the fabric.
  bool named() const { return choice.plugin != nullptr && choice.by_user; }
};

}  // namespace fabricgate::inline model
