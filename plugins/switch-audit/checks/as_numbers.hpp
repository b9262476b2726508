// Decides whether an AS number may be advised for a switch.
#pragma once

#include "checks.hpp"

namespace switch_audit::routing {

using As = std::uint32_t;
using Group = std::vector<std::string>;

// The switches that have each AS number, or that their neighbours expect to have it.
class AsClaims {
 public:
  explicit AsClaims(const Context& context);
  // Each of `groups` is a set of spines, or of super-spines, that should share one AS. They must outlive this.
  void let_share(const std::vector<Group>& groups);
  void add(As as, const std::string& name) { claims_[as].insert(name); }

  // A switch that claims `as` and must not share it with the switch `name`. Null if there is none.
  const std::string* rival(As as, const std::string& name) const;
  // Whether another switch of the same group claims `as`.
  bool claimed_in_group(As as, const std::string& name) const;

 private:
  const Group* group_of(const std::string& name) const;

  const Wiring& wiring_;
  std::map<As, std::set<std::string>> claims_;
  std::map<std::string, const Group*> groups_;
};

}  // namespace switch_audit::routing
