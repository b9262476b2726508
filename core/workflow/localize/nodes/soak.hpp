// Pairs again and again, with new partners, to catch faults that come and go. It reads trials of TrialPurpose::soak.
#pragma once

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow::search {

struct Endurance {
  Node node = 0;
  std::size_t trials = 0;
  std::optional<double> min_gbs;
  std::optional<double> median_gbs;
  std::optional<double> max_gbs;
  std::vector<std::size_t> lapses;  // the readings in which it was slow or failed, less those that a partner explains
  Standing standing;                // what the soak makes of it
};

// Among the nodes that `classes` holds healthy. Empty only if no two of them can be paired.
Round plan_soak_round(const Field& field, const Classes& classes, const Readings& readings);

// One for each node that `classes` holds healthy. A node with no sound trial in the soak is undecided.
std::vector<Endurance> judge_soak(const Field& field, const Classes& classes, const Readings& readings);

// The readings that lapsed with most others of their round, in a domain or under a leaf. They count against no node.
std::vector<std::size_t> fabric_lapses(const Field& field, const Classes& classes, const Readings& readings);

}  // namespace fabricgate::workflow::search
