#include "workflow/runner/aliases.hpp"

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::workflow {

void refuse_aliases(const RunContext& context, const cluster::SurveyOutcome& surveyed) {
  constexpr std::size_t most_listed = 8;
  std::map<std::string, std::vector<std::string>> names_of_machine;
  for (std::size_t node = 0; node < surveyed.machines.size(); ++node) {
    if (!surveyed.machines[node].empty()) names_of_machine[surveyed.machines[node]].push_back(context.fleet.name(node));
  }
  std::vector<std::string> groups;
  for (const auto& [machine, names] : names_of_machine) {
    if (names.size() < 2) continue;
    groups.push_back((names.size() > most_listed ? fold_hosts(names) : join(names, " and ")) + " are the same machine");
  }
  if (groups.empty()) return;
  std::ranges::sort(groups);
  if (groups.size() > most_listed) {
    groups[most_listed] = "and the like for " + counted(groups.size() - most_listed, "more machine");
    groups.resize(most_listed + 1);
  }
  throw Error("input.nodes"_id, join(groups, "; ") + ". Traffic between two names of one machine crosses no network",
              "Check DNS, /etc/hosts and the ssh configuration for these names, and list each machine once. To let one "
              "machine play several nodes, use --stage.");
}

}  // namespace fabricgate::workflow
