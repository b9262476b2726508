// From a faulty node down to its NIC or its GPUs, by trials of TrialPurpose::rail and TrialPurpose::alone.
#pragma once

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow::search {

// A faulty node's figure beside that of healthy ones in the same trial. A figure is null if the trial failed.
struct Comparison {
  std::optional<double> own_gbs;
  std::optional<double> healthy_gbs;
  std::optional<bool> slow;  // null if the readings do not tell
};

struct Dissection {
  Node node = 0;
  NodePart part = NodePart::unknown;
  std::vector<Comparison> rails;        // one for each of the field's
  std::vector<std::size_t> slow_rails;  // the worst first; none if the fault is inside, which slows every rail
  Comparison alone;
};

// How far below healthy nodes a node must be when alone, as a share. Null if no node can run alone.
using AloneMargin = std::optional<double>;

// Empty once every faulty node has been taken apart as far as the healthy ones allow.
Round plan_part_round(const Field& field, const Classes& classes, AloneMargin margin, const Readings& readings);

// One for each faulty node.
std::vector<Dissection> dissect(const Field& field, const Classes& classes, AloneMargin margin,
                                const Readings& readings);

}  // namespace fabricgate::workflow::search
