// Cables that are called for, and are not there.
#include "cabling.hpp"
#include "link_ends.hpp"

namespace switch_audit {
namespace {

using fabricgate::Severity;

constexpr const char* missing_id = "cabling.missing";

class MissingCheck {
 public:
  explicit MissingCheck(CablingAudit& audit) : audit_(audit), fabric_(audit.subject.fabric) {
    for (const auto& [name, style] : fabric_.lldp_devices) heard_.insert(name);
    for (const Link& link : audit.subject.wiring.links) {
      const bool nameless =
          fabric_.nameless_neighbours.contains(link.lower) || fabric_.nameless_neighbours.contains(link.upper);
      if (link.cable->source == Source::lldp || nameless) heard_.insert({link.lower.device, link.upper.device});
      if (link.planned != nullptr && is_switch(link.lower)) in_plan_.insert({link.lower.device, link.upper.device});
    }
    servers_speak_ = std::ranges::any_of(heard_, [&](const std::string& name) { return audit.tier(name) == 0; });
  }

  void run() {
    for (const Link& link : audit_.subject.wiring.links) {
      if (link.cable->source == Source::lldp || audit_.explained.contains(link.lower) ||
          audit_.explained.contains(link.upper))
        continue;
      if (would_show(link.lower) || would_show(link.upper)) {
        report_unheard(link);
      } else if (link.planned != nullptr) {
        if (!fabric_.lldp_devices.empty())
          audit_.ledger.missed(plan_check, "no LLDP for some cables", link.upper.device);
      } else if (in_plan_.contains(link.lower.device) && in_plan_.contains(link.upper.device)) {
        report(link, {missing_id, "the plan has no cable where the configurations have a link",
                      "Add the cable to the plan, or take the link out of the configurations."});
      }
    }
  }

 private:
  bool is_switch(const End& end) const { return audit_.tier(end.device) > 0 || fabric_.switches.contains(end.device); }

  bool would_show(const End& end) const {
    return fabric_.lldp_devices.contains(end.device) && !fabric_.nameless_neighbours.contains(end);
  }

  bool is_shut_down(const End& end) const {
    const Port* port = port_at(audit_.subject, end);
    return port != nullptr && port->admin_up == false;
  }

  void explain(const Link& link) {
    audit_.explain(link.lower);
    audit_.explain(link.upper);
  }

  // A port that is shut down is the cause, and has its own finding.
  void report(const Link& link, const Fault& fault) {
    explain(link);
    if (is_shut_down(link.lower) || is_shut_down(link.upper)) return;
    audit_.ledger.add(fault, audit_.switch_ends(link.lower, link.upper),
                      name_of(link.upper) + " to " + name_of(link.lower));
  }

  void report_unheard(const Link& link) {
    const End& far = heard_.contains(link.lower.device) ? link.upper : link.lower;
    if (heard_.contains(far.device)) {
      const std::string source = link.planned != nullptr ? "the plan has a cable" : "the configurations have a link";
      return report(link, {missing_id, "LLDP shows no neighbour where " + source,
                           "Connect the cable, or look at why its link is down."});
    }
    if (is_switch(far)) {
      explain(link);
      return audit_.ledger.add({missing_id, "the LLDP tables of a switch's neighbours show none of its cables",
                                "Look at whether the switch is up, cabled and running LLDP."},
                               {{far.device, ""}});
    }
    // A server may just not run LLDP, and where none is heard, that is the likely cause.
    if (link.planned != nullptr) audit_.ledger.missed(plan_check, "no LLDP for some cables", link.upper.device);
    if (!servers_speak_) return;
    audit_.ledger.add({missing_id, "LLDP shows none of a server's cables, though it shows other servers'",
                       "Look at whether the server is up, cabled and running LLDP.", Severity::warning},
                      {{far.device, ""}});
  }

  CablingAudit& audit_;
  const Fabric& fabric_;
  std::set<std::string> heard_;    // devices that LLDP shows to be up
  std::set<std::string> in_plan_;  // switches whose cables to other switches the plan lists
  bool servers_speak_ = false;
};

}  // namespace

void check_missing(CablingAudit& audit) {
  MissingCheck(audit).run();
}

}  // namespace switch_audit
