#include "report/folded_findings.hpp"

#include <map>
#include <tuple>

namespace fabricgate::report {

std::vector<FoldedFinding> fold_findings(const std::vector<Finding>& findings) {
  std::vector<FoldedFinding> entries;
  std::map<std::tuple<std::string, std::optional<std::string>, std::string>, std::size_t> places;
  for (const Finding& finding : findings) {
    const auto [place, added] = places.try_emplace({finding.id, finding.device, finding.message}, entries.size());
    if (added) entries.push_back({&finding});
    if (finding.node) entries[place->second].nodes.push_back(*finding.node);
    if (finding.check) entries[place->second].checks.push_back(*finding.check + 1);
  }
  return entries;
}

}  // namespace fabricgate::report
