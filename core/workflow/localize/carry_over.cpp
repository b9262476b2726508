#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/retest.hpp"

namespace fabricgate::workflow {
namespace {

using Names = std::set<std::string>;

constexpr const char* stale_mark = "From the earlier search; this one did not clear it.";

// Removes `nodes` from this search's healthy and undecided lists, so that they can keep their status from the earlier
// search.
void withdraw(const Names& nodes, Localization& now, Judgement& judgement) {
  const auto is_withdrawn = [&](const std::string& node) { return nodes.contains(node); };
  std::erase_if(now.healthy, is_withdrawn);
  std::erase_if(now.undecided, is_withdrawn);
  std::erase_if(now.doubts, [&](const Doubt& doubt) { return is_withdrawn(doubt.node); });
  std::erase_if(judgement.findings, [&](const Finding& finding) {
    return (finding.id == "localize.undecided"_id || (finding.id == "localize.absent"_id && !now.complete)) &&
           is_withdrawn(*finding.node);
  });
}

// Returns the reason that a pass in this search does not prove the earlier fault is gone. Empty if the pass does prove
// it.
std::string why_not_cleared(const FaultyNode& fault, const Localization& earlier, const Localization& now) {
  if (fault.nic && now.method && !now.method->nics.empty() &&
      std::ranges::none_of(now.method->nics, [&](const std::string& nic) {
        return lower(nic.substr(0, nic.find(':'))) == lower(*fault.nic);
      }))
    return *fault.nic + " was not among the NICs that were tested";
  if (fault.intermittent && !(now.soak && now.complete))
    return "only a complete --soak can clear an intermittent fault";
  const bool alike = now.method && earlier.method && now.method->check == earlier.method->check &&
                     now.method->bytes == earlier.method->bytes && now.method->nics == earlier.method->nics;
  if (!alike || !now.typical_gbs || !earlier.slow_below_gbs || *now.typical_gbs >= *earlier.slow_below_gbs) return "";
  return fmt::format("a typical pair now reaches only {} GB/s, below that search's threshold of {} GB/s",
                     format_figure(*now.typical_gbs), format_figure(*earlier.slow_below_gbs));
}

void keep_faults(const Localization& earlier, Localization& now, Judgement& judgement) {
  const Names healthy(now.healthy.begin(), now.healthy.end());
  Names faulty;
  for (const FaultyNode& fault : now.faulty) faulty.insert(fault.node);
  Names kept;
  for (FaultyNode fault : earlier.faulty) {
    const std::string reason = healthy.contains(fault.node) ? why_not_cleared(fault, earlier, now)
                                                            : "this search did not show it to be healthy";
    if (faulty.contains(fault.node) || reason.empty()) continue;
    kept.insert(fault.node);
    now.carried_over.push_back(fault.node);
    judgement.findings.push_back({.id = "localize.not-cleared"_id,
                                  .node = fault.node,
                                  .device = fault.nic,
                                  .message = "the node was faulty in the earlier search, and " + reason});
    if (!has(fault.ticket, stale_mark)) fault.ticket.insert(fault.ticket.begin(), stale_mark);
    now.faulty.push_back(std::move(fault));
  }
  withdraw(kept, now, judgement);
}

void keep_switch_faults(const Localization& earlier, const Names& tested, Localization& now, Judgement& judgement) {
  for (FaultySwitch fault : earlier.switches) {
    const auto was_tested = [&](const std::string& node) { return tested.contains(node); };
    const bool same_rails = !fault.rail || !now.method || !earlier.method || now.method->nics == earlier.method->nics;
    if (now.complete && same_rails && std::ranges::all_of(fault.witnesses, was_tested)) continue;
    judgement.lacks_evidence = true;
    judgement.findings.push_back(
        {.id = "localize.not-cleared"_id,
         .severity = fault.certain ? Severity::error : Severity::warning,
         .message = "the " + std::string(name_of(fault.place)) + " fault from the earlier search was not tested again",
         .remedy = "Repeat the search with the same settings, and with " + fold_hosts(fault.witnesses) +
                   " among the nodes."});
    if (!has(fault.ticket, stale_mark)) fault.ticket.insert(fault.ticket.begin(), stale_mark);
    now.switches.push_back(std::move(fault));
  }
}

}  // namespace

void carry_over(const Localization& earlier, Localization& now, Judgement& judgement) {
  // If this search was cut short, a node that was healthy in the earlier search and is undecided now stays healthy.
  Names unreached;
  const Names undecided(now.undecided.begin(), now.undecided.end());
  for (const std::string& node : earlier.healthy) {
    if (!now.complete && undecided.contains(node)) unreached.insert(node);
  }
  withdraw(unreached, now, judgement);
  Names tested(now.healthy.begin(), now.healthy.end());
  tested.insert(now.undecided.begin(), now.undecided.end());
  for (const FaultyNode& fault : now.faulty) tested.insert(fault.node);

  keep_faults(earlier, now, judgement);
  keep_switch_faults(earlier, tested, now, judgement);
  for (const std::string& node : earlier.healthy) {
    if (!tested.contains(node)) now.carried_over.push_back(now.healthy.emplace_back(node));
  }
  for (const Doubt& doubt : earlier.doubts) {
    if (tested.contains(doubt.node)) continue;
    now.carried_over.push_back(now.undecided.emplace_back(doubt.node));
    now.doubts.push_back(doubt);
    judgement.doubt(
        {.id = "localize.undecided"_id, .node = doubt.node, .message = doubt.reason, .remedy = doubt.next_test});
  }
  now.topology = earlier.topology;
}

}  // namespace fabricgate::workflow
