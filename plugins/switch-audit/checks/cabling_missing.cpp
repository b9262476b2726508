// Finds cables that the plan or the configurations need, but that are missing.
#include "cabling.hpp"
#include "link_ends.hpp"

namespace switch_audit {
namespace {

using fabricgate::Severity;

constexpr const char* missing_id = "cabling.missing";

class MissingCheck {
 public:
  explicit MissingCheck(CablingAudit& audit) : audit_(audit), fabric_(audit.context.fabric) {
    for (const auto& [name, style] : fabric_.lldp_devices) seen_by_lldp_.insert(name);
    for (const Link& link : audit.context.wiring.links) {
      const bool nameless =
          fabric_.nameless_neighbours.contains(link.lower) || fabric_.nameless_neighbours.contains(link.upper);
      if (link.cable->source == Source::lldp || nameless) seen_by_lldp_.insert({link.lower.device, link.upper.device});
      if (link.planned != nullptr && is_switch(link.lower)) in_plan_.insert({link.lower.device, link.upper.device});
    }
    servers_run_lldp_ =
        std::ranges::any_of(seen_by_lldp_, [&](const std::string& name) { return audit.tier(name) == 0; });
  }

  void run() {
    for (const Link& link : audit_.context.wiring.links) {
      if (link.cable->source == Source::lldp || audit_.explained.contains(link.lower) ||
          audit_.explained.contains(link.upper))
        continue;
      if (has_lldp_table(link.lower) || has_lldp_table(link.upper)) {
        report_not_in_lldp(link);
      } else if (link.planned != nullptr) {
        if (!fabric_.lldp_devices.empty())
          audit_.report.not_checked(plan_check, "LLDP output does not cover some cables", link.upper.device);
      } else if (in_plan_.contains(link.lower.device) && in_plan_.contains(link.upper.device)) {
        report_missing(link, {missing_id, "the configurations have a link that is not in the cable plan",
                              "Add the cable to the plan, or remove the link from the configurations."});
      }
    }
  }

 private:
  bool is_switch(const End& end) const { return audit_.tier(end.device) > 0 || fabric_.switches.contains(end.device); }

  bool has_lldp_table(const End& end) const {
    return fabric_.lldp_devices.contains(end.device) && !fabric_.nameless_neighbours.contains(end);
  }

  bool is_shut_down(const End& end) const {
    const Port* port = port_at(audit_.context, end);
    return port != nullptr && port->admin_up == false;
  }

  void explain(const Link& link) {
    audit_.explain(link.lower);
    audit_.explain(link.upper);
  }

  // A port that is shut down explains the missing link, and is reported as `link.down` instead.
  void report_missing(const Link& link, const Fault& fault) {
    explain(link);
    if (is_shut_down(link.lower) || is_shut_down(link.upper)) return;
    audit_.report.add(fault, audit_.switch_ends(link.lower, link.upper),
                      name_of(link.upper) + " to " + name_of(link.lower));
  }

  void report_not_in_lldp(const Link& link) {
    const End& far = seen_by_lldp_.contains(link.lower.device) ? link.upper : link.lower;
    if (seen_by_lldp_.contains(far.device)) {
      const std::string source = link.planned != nullptr ? "the plan has a cable" : "the configurations have a link";
      return report_missing(link, {missing_id, source + " here, but LLDP shows no neighbour"});
    }
    if (is_switch(far)) {
      explain(link);
      return audit_.report.add({missing_id, "the switch does not appear in the LLDP output of any of its neighbours",
                                "Check that the switch is up, cabled and running LLDP."},
                               {{far.device, ""}});
    }
    // The server may simply not run LLDP. If no server at all appears in LLDP, assume that none runs it, and do not
    // warn.
    if (link.planned != nullptr)
      audit_.report.not_checked(plan_check, "LLDP output does not cover some cables", link.upper.device);
    if (!servers_run_lldp_) return;
    audit_.report.add({missing_id, "the server does not appear in any LLDP output, but other servers do",
                       "Check that the server is up, cabled and running LLDP.", Severity::warning},
                      {{far.device, ""}});
  }

  CablingAudit& audit_;
  const Fabric& fabric_;
  std::set<std::string> seen_by_lldp_;  // devices that LLDP shows to be up
  std::set<std::string> in_plan_;       // switches whose links to other switches are in the plan
  bool servers_run_lldp_ = false;
};

}  // namespace

void check_missing(CablingAudit& audit) {
  MissingCheck(audit).run();
}

}  // namespace switch_audit
