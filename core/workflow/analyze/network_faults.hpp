// The bad paths and the groups that any kind of run found. What one kind found also explains the failures of the
// others.
#pragma once

#include "workflow/analyze/comparison.hpp"

namespace fabricgate::workflow {

class FleetNetwork {
 public:
  // `kinds` must outlive this object.
  explicit FleetNetwork(const std::vector<ComparedKind>& kinds);

  // Whether a run on these hosts spans two groups, or includes both ends of a bad path.
  bool explains(const Hosts& hosts) const;
  // Lists each path and each set of groups once, with its finding. A path to a faulty node is left out.
  void list(Localization& found, Judgement& judgement) const;

 private:
  bool spans_groups(const Hosts& hosts) const;

  const std::vector<ComparedKind>& kinds_;
  std::multimap<std::string, std::string> paths_;              // from the earlier host to the later
  std::vector<std::map<std::string, std::size_t>> groupings_;  // each host's group, for each kind that has groups
};

}  // namespace fabricgate::workflow
