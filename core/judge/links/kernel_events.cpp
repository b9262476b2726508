#include "judge/links/kernel_events.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

bool applies(const KernelRule& rule, const KernelEvent& event) {
  const auto holds = [&](const std::pair<int, int>& range) {
    return range.first <= event.code && event.code <= range.second;
  };
  return matches(rule.type, event.type) && (rule.codes.empty() || std::ranges::any_of(rule.codes, holds)) &&
         (!rule.only_fatal || event.fatal == true);
}

// Null if the event is to be ignored.
const KernelRule* rule_for(const KernelEvent& event, const LinkRules& rules) {
  const auto rule = std::ranges::find_if(rules.kernel, [&](const KernelRule& one) { return applies(one, event); });
  return rule == rules.kernel.end() || rule->action == KernelAction::ignore ? nullptr : &*rule;
}

}  // namespace

bool lasts_until_reboot(const KernelEvent& event, const LinkRules& rules) {
  const KernelRule* rule = rule_for(event, rules);
  return rule != nullptr && rule->until_reboot;
}

std::vector<Finding> judge_kernel_events(const NodeFacts& node, const std::vector<KernelEvent>& events,
                                         std::optional<std::uint64_t> first_new, const LinkRules& rules) {
  // One fault is logged in several lines, and only one of them may say that it is fatal.
  std::map<std::string, Finding> worst;
  for (const KernelEvent& event : events) {
    const KernelRule* rule = rule_for(event, rules);
    if (rule == nullptr) continue;
    if (!rule->until_reboot && event.sequence < first_new.value_or(0)) continue;
    const bool fatal =
        rule->action == KernelAction::fail || (rule->action == KernelAction::by_line && event.fatal == true);
    const bool may_be_repaired = !first_new && !rule->until_reboot;
    const std::string name = fmt::format("{} {} on {}", event.type, event.code, event.pci);
    Finding finding = node_finding(node, event.pci, event.type == "Xid" ? "kernel.xid"_id : "kernel.sxid"_id,
                                   name + (rule->means.empty() ? "" : ": " + rule->means) +
                                       (may_be_repaired ? ", at some time since the node booted" : ""),
                                   rule->remedy, fatal && !may_be_repaired ? Severity::error : Severity::warning);
    finding.evidence = {{.file = "dmesg", .text = event.text}};
    if (!worst.contains(name) || finding.severity < worst.at(name).severity) worst[name] = std::move(finding);
  }
  std::vector<Finding> findings;
  findings.reserve(worst.size());
  for (auto& [name, finding] : worst) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace fabricgate::judge
