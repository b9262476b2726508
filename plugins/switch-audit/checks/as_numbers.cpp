#include "as_numbers.hpp"

#include <algorithm>

namespace switch_audit::routing {

AsClaims::AsClaims(const Context& context) : wiring_(context.wiring) {
  for (const auto& [name, config] : context.fabric.switches) {
    if (config.asn) add(*config.asn, name);
  }
}

void AsClaims::let_share(const std::vector<Group>& groups) {
  for (const Group& group : groups) {
    for (const std::string& name : group) groups_[name] = &group;
  }
}

const Group* AsClaims::group_of(const std::string& name) const {
  const auto found = groups_.find(name);
  return found == groups_.end() ? nullptr : found->second;
}

bool AsClaims::claimed_in_group(As as, const std::string& name) const {
  const Group* group = group_of(name);
  const auto claim = claims_.find(as);
  if (group == nullptr || claim == claims_.end()) return false;
  return std::ranges::any_of(*group, [&](const auto& other) { return other != name && claim->second.contains(other); });
}

const std::string* AsClaims::rival(As as, const std::string& name) const {
  const auto claim = claims_.find(as);
  if (claim == claims_.end()) return nullptr;
  // All the groups of a tier may share one AS. Another group's AS is still wrong for a switch whose own group lacks it.
  const Group* group = group_of(name);
  const bool tier_may_share = group != nullptr && (group->size() == 1 || claimed_in_group(as, name));
  const auto found = std::ranges::find_if(claim->second, [&](const std::string& other) {
    return other != name && (!tier_may_share || tier_in(wiring_, other) != tier_in(wiring_, name));
  });
  return found == claim->second.end() ? nullptr : &*found;
}

}  // namespace switch_audit::routing
