#include "base/error.hpp"
#include "fabricgate/text.hpp"
#include "model/stored/document.hpp"
#include "workflow/localize/conditions.hpp"
#include "workflow/localize/retest.hpp"

namespace fabricgate::workflow {
namespace {

// An older release has its failing paths only in findings, which begin "A and B pass with other partners".
std::vector<FailingPath> paths_in_findings(const std::vector<Finding>& findings) {
  std::vector<FailingPath> paths;
  for (const Finding& finding : findings) {
    const std::vector<std::string> words = split(finding.message, " ");
    if (finding.id != "localize.path"_id || words.size() < 3) continue;
    const std::vector<std::string> nodes{words[0], words[2]};
    if (std::ranges::count(paths, nodes, &FailingPath::nodes) == 0) paths.push_back({.nodes = nodes});
  }
  return paths;
}

}  // namespace

Localization read_localization(const std::string& path) {
  const Document document = read_saved_result(path);
  if (!document.localization || document.localization->dry_run)
    throw Error("input.result"_id, path + " holds no search result from `fabricgate localize`");
  Localization search = *document.localization;
  if (search.paths.empty()) search.paths = paths_in_findings(document.result.findings);
  if (std::ranges::any_of(search.paths, [](const FailingPath& each) { return each.nodes.size() != 2; }))
    throw Error("input.result"_id, path + " is damaged: each of its `paths` must have two nodes");
  if (!search.groups.empty() && paths_between_groups(search).empty())
    throw Error("input.result"_id, path + " is damaged: it has `groups`, but no trial between two of them");
  const std::vector<CheckResult>& checks = document.result.checks;
  // An older release recorded GPUDirect only in the check.
  if (search.method && !checks.empty() && checks.front().transport.gdr_share > 0) search.method->gpudirect = true;
  infer_conditions(search,
                   checks.empty() || checks.front().nodes.empty() ? 0 : checks.front().nodes.front().nics.size());
  return search;
}

}  // namespace fabricgate::workflow
