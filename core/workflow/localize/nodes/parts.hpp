// Narrows a faulty node's fault down to a NIC or its GPUs, with trials of TrialPurpose::rail and TrialPurpose::alone.
#pragma once

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow::search {

// Compares a faulty node with healthy nodes in the same kind of trial. A result is null if none was measured.
struct Comparison {
  std::optional<double> own_gbs;
  std::optional<double> healthy_gbs;
  std::optional<bool> slow;  // null if the readings are inconclusive
};

struct PartDiagnosis {
  Node node = 0;
  NodePart part = NodePart::unknown;
  std::vector<Comparison> rails;        // one for each rail of the testbed
  std::vector<std::size_t> slow_rails;  // worst first; empty for NodePart::inside, which slows every rail
  Comparison alone;
};

// A node that runs alone is slow if it is this fraction below healthy nodes. Null if nodes cannot run alone.
using AloneMargin = std::optional<double>;

// The next round. Empty once the healthy nodes can show nothing more about the faulty ones.
Round plan_part_round(const Testbed& testbed, const Classes& classes, AloneMargin margin, const Readings& readings);

// Returns one diagnosis for each faulty node.
std::vector<PartDiagnosis> diagnose_parts(const Testbed& testbed, const Classes& classes, AloneMargin margin,
                                          const Readings& readings);

}  // namespace fabricgate::workflow::search
