#include "workflow/detect/inventory.hpp"

#include "base/finding_id.hpp"
#include "plan/selection.hpp"
#include "workflow/runner/survey.hpp"

namespace fabricgate::workflow {

Inventory take_inventory(const plan::Request& request, const NodeFacts& node, Result& result) {
  Inventory inventory;
  for (const Check& check : all_checks()) inventory.selected[check.fabric_class];
  for (const config::Plugin& plugin : request.registry.plugins) inventory.selected[plugin.description().class_];
  for (auto& [fabric_class, name] : inventory.selected) {
    const Check* known = check_for(fabric_class, Engine::nccl);
    const Choice choice = request.choices.for_check(known != nullptr ? *known : Check{.fabric_class = fabric_class});
    const Selection selection =
        plan::select_fabric(request.registry, fabric_class, choice, {node}, request.settings.nics);
    if (selection.plugin != nullptr) {
      name = selection.plugin->name();
      inventory.selected_by[fabric_class] = choice.origin;
    }
    // Having no fabric of a class is a fault only if the user named one.
    const auto expected = [&](const Finding& finding) {
      return finding.id == "fabric.absent"_id && !selection.named();
    };
    std::vector<Finding> findings = selection.findings;
    std::erase_if(findings, expected);
    result.add(findings);
    if (selection.tied) result.record(Verdict::error);
    for (const auto& [plugin, on_nodes] : selection.candidates) {
      const Detection& detection = (plugin == selection.plugin ? selection.on_nodes : on_nodes).front();
      PluginDetection sighting{.name = plugin->name(),
                               .class_ = fabric_class,
                               .found = detection.found,
                               .reason = detection.reason,
                               .left_out = detection.left_out,
                               .line_rate_gbps = detection.line_rate_gbps};
      for (const Nic& nic : detection.nics) sighting.devices.push_back(nic.name);
      inventory.plugins.push_back(std::move(sighting));
    }
  }
  return inventory;
}

Document detect(const plan::Request& request, const std::optional<std::string>& root) {
  const cluster::SurveyOutcome surveyed = survey_local(root, request.registry, request.choices);
  Document document{.inventory = Inventory()};
  document.result.add(surveyed.findings);
  if (!surveyed.findings.empty()) return document;
  document.inventory = take_inventory(request, surveyed.nodes.front(), document.result);
  document.result.record(Verdict::pass);
  return document;
}

}  // namespace fabricgate::workflow
