#include "workflow/localize/network.hpp"

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/conclusion.hpp"

namespace fabricgate::workflow {

void list_network_faults(const NetworkEvidence& evidence, Localization& found, Judgement& judgement) {
  for (const std::size_t index : evidence.classes.failing_paths) {
    std::vector<search::Node> pair = evidence.readings[index].trial.nodes;
    std::ranges::sort(pair);
    const std::vector<std::string> names = names_in(evidence.testbed, pair);
    if (std::ranges::count(found.paths, names, &FailingPath::nodes) != 0) continue;
    FailingPath& path = found.paths.emplace_back(FailingPath{.nodes = names});
    if (evidence.conditions_of) path.found_with = {evidence.conditions_of(pair.front())};
    judgement.doubt(
        {.id = "localize.path"_id,
         .message = join(names, " and ") + " pass with other partners, but fail with each other",
         .remedy = evidence.has_topology
                       ? "The fault is in the network between them. Check the links between their switches."
                       : "The fault is in the network between them. Give --topology to test the switches."});
  }
}

}  // namespace fabricgate::workflow
