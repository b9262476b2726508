// Checks AS numbers, neighbours and router ids. If a switch's own AS is wrong, that switch is blamed, not its
// neighbours.
#include <algorithm>

#include "as_numbers.hpp"
#include "routing.hpp"

namespace switch_audit::routing {
namespace {

using std::to_string;

// A `remote-as` statement: the AS that the switch at `by` expects of the switch at `about`.
struct RemoteAs {
  End by;
  End about;
  As as = 0;
};

std::vector<End> places_of(const Group& group) {
  std::vector<End> places;
  places.reserve(group.size());
  for (const std::string& name : group) places.push_back({name, ""});
  return places;
}

class BgpCheck {
 public:
  BgpCheck(const Context& context, const Sessions& sessions, Report& report)
      : context_(context), sessions_(sessions), report_(report), claims_(context) {
    for (const auto& [name, config] : context.fabric.switches) {
      if (config.asn) intended_as_[name] = *config.asn;
      if (config.asn && tier_of(name) < 1) report.not_checked("AS numbers", "the switch's tier is unknown", name);
      if (!config.tables.contains(Table::bgp)) report.not_checked("BGP", "no BGP configuration", name);
      if (config.bgp_shut_down)
        report.add({"bgp.neighbor", "every BGP session of the switch is shut down", "Remove `bgp shutdown`."},
                   {{name, ""}});
    }
  }

  void run(const std::vector<Adjacency>& adjacencies) {
    for (const auto& [one, other] : adjacencies) {
      check_session(one, other);
      check_session(other, one);
    }
    note_unmatched();
    const std::vector<Group> pods = groups_of(2);
    const std::vector<Group> planes = groups_of(3);
    claims_.let_share(pods);
    claims_.let_share(planes);
    judge_outvoted(vote_on_as_numbers());
    check_pods(pods);
    for (const Group& plane : planes) check_same_as(plane);
    check_leaves();
    check_remote_as();
    for (const auto& [one, other] : adjacencies) {
      check_peering(one, other);
      check_peering(other, one);
    }
  }

 private:
  int tier_of(const std::string& name) const {
    const auto found = context_.wiring.tiers.find(name);
    return found == context_.wiring.tiers.end() ? -1 : found->second;
  }

  As saved_as(const std::string& name) const { return context_.fabric.switches.at(name).asn.value_or(0); }

  const BgpNeighbor* session_of(const Interface& near, const Interface& far) const {
    const BgpNeighbor* session = far.address ? sessions_.to(near.config, far.address->ip) : nullptr;
    return session == nullptr ? sessions_.on(near.end) : session;
  }

  // Checks the cases that the vote on AS numbers leaves out: `internal`, `external`, and `local-as` at the far end.
  void check_peering(const Interface& near, const Interface& far) {
    const BgpNeighbor* session = session_of(near, far);
    if (session == nullptr || blamed_.contains(near.end.device) || blamed_.contains(far.end.device)) return;
    const BgpNeighbor* back = session_of(far, near);
    const bool uses_local_as = back != nullptr && back->local_as;
    const auto own = session->local_as ? session->local_as : near.config->asn;
    const auto theirs = uses_local_as ? back->local_as : far.config->asn;
    if (!own || !theirs) return;
    std::string given;
    if (session->peering == Peering::internal && own != theirs) given = "`internal`";
    if (session->peering == Peering::external && own == theirs) given = "`external`";
    if (uses_local_as && session->remote_as && session->remote_as != theirs) given = to_string(*session->remote_as);
    if (given.empty()) return;
    report_.add({"bgp.neighbor",
                 "the BGP neighbour's remote-as is " + given + ", but the far switch uses " +
                     (own == theirs ? "this switch's own AS " : "AS ") + to_string(*theirs),
                 "Set the neighbour's remote-as to " + to_string(*theirs) + "."},
                {near.end});
  }

  void check_session(const Interface& near, const Interface& far) {
    const SwitchConfig& config = *near.config;
    if (!config.tables.contains(Table::bgp)) return;
    const BgpNeighbor* session = session_of(near, far);
    const BgpNeighbor* back = session_of(far, near);
    if (session == nullptr && !near.address && sessions_.on(far.end) == nullptr) return;  // not a routed link
    const auto unreadable = [](const BgpNeighbor& neighbor) {
      return !neighbor.ip && !neighbor.range && neighbor.interface.empty();
    };
    if (session == nullptr && std::ranges::any_of(config.neighbors, unreadable))
      return report_.not_checked("BGP neighbours", "some are given neither by IPv4 address nor by interface",
                                 config.name);
    matched_.insert(session);
    if ((session == nullptr || session->lacks_remote_as) &&
        (config.unread.contains(Subject::bgp) || is_unread(near, Subject::bgp)))
      return report_.not_understood("BGP neighbours", Subject::bgp, config, near.end);
    report_.checked("BGP neighbours");
    const auto fault = [&](const std::string& message, const std::string& remedy) {
      report_.add({"bgp.neighbor", message, remedy}, {near.end});
    };
    if (session == nullptr) {
      fault("no BGP neighbour is configured for the other end of this routed link",
            "Add or correct the neighbour, with the far end's address and AS.");
    } else if (session->lacks_remote_as) {
      fault("the BGP neighbour on this link has no remote-as", "Set the neighbour's remote-as to the far switch's AS.");
    } else if (session->shut_down) {
      fault("the BGP session on this link is shut down", "Remove `shutdown` from the neighbour.");
    } else if (session->range && back != nullptr && back->range) {
      fault("both ends of the link only listen for BGP, so neither opens the session",
            "Configure the neighbour's address on one of the two switches.");
    } else if (session->local_ip && near.address && *session->local_ip != near.address->ip) {
      fault("the BGP session's local address is not the address of its port",
            "Set the neighbour's local address to the port's address.");
    }
    if (session != nullptr && session->remote_as && far.config->asn && (back == nullptr || !back->local_as))
      remote_as_statements_.push_back({near.end, far.end, *session->remote_as});
  }

  void note_unmatched() {
    for (const auto& [name, config] : context_.fabric.switches) {
      if (std::ranges::any_of(config.neighbors, [&](const BgpNeighbor& one) { return !matched_.contains(&one); }))
        report_.not_checked("BGP neighbours", "some are not on a correctly addressed link between the given switches",
                            name);
    }
  }

  void blame(const std::string& name, const std::string& message, const std::string& remedy = {}) {
    const int tier = tier_of(name);
    const char* id = tier > 1 ? "bgp.spine-as" : "bgp.leaf-as";
    if (blamed_.insert(name).second) report_.add({tier < 1 ? "bgp.neighbor" : id, message, remedy}, {{name, ""}});
  }

  // The AS that most votes give each switch, where that is not its own. The switch has one vote, and so has each
  // neighbour's `remote-as`.
  std::map<std::string, As> vote_on_as_numbers() {
    std::map<std::string, std::map<As, std::set<std::string>>> voters;
    for (const RemoteAs& remote : remote_as_statements_)
      voters[remote.about.device][remote.as].insert(remote.by.device);
    std::map<std::string, As> outvoted;
    for (auto& [name, by_as] : voters) {
      const As saved = saved_as(name);
      (by_as.contains(saved) ? confirmed_ : disputed_).insert(name);
      by_as[saved].insert(name);
      std::map<As, std::size_t> votes;
      for (const auto& [as, switches] : by_as) votes[as] = switches.size();
      if (const As expected = majority_of(votes).value_or(saved); expected != saved) outvoted[name] = expected;
    }
    return outvoted;
  }

  // Blames each outvoted switch, unless its own AS fits the fabric and the one that its neighbours expect does not.
  void judge_outvoted(const std::map<std::string, As>& outvoted) {
    const AsClaims saved_claims = claims_;
    for (const auto& [name, expected] : outvoted) claims_.add(expected, name);
    for (const auto& [name, expected] : outvoted) {
      const As saved = saved_as(name);
      const std::string* holder = saved_claims.rival(expected, name);
      const bool is_taken = holder != nullptr && !outvoted.contains(*holder);
      const bool leaves_group = saved_claims.claimed_in_group(saved, name) && !claims_.claimed_in_group(expected, name);
      if ((is_taken || leaves_group) && tier_of(name) > 0 && claims_.rival(saved, name) == nullptr) {
        confirmed_.insert(name);
        disputed_.erase(name);
        continue;
      }
      if (claims_.rival(expected, name) == nullptr) intended_as_[name] = expected;
      blame(name, "the switch has AS " + to_string(saved) + ", but its neighbours expect " + to_string(expected),
            advise_as(name, expected, "."));
    }
  }

  // The only place that advises an AS number for a switch, so that no advice collides with another switch's.
  std::string advise_as(const std::string& name, As as, const std::string& ending) {
    if (const std::string* rival = claims_.rival(as, name)) {
      return "That AS is also set or expected on " + *rival +
             ". Decide which switch should have it, then correct the other, and the remote-as on their neighbours.";
    }
    claims_.add(as, name);
    return "Set its AS to " + to_string(as) + ending;
  }

  // Groups the switches of a tier that are connected through the tier below. For spines, each group is a pod.
  std::vector<Group> groups_of(int tier) const {
    std::map<std::string, std::set<std::string>> joined;
    for (const Link& link : context_.wiring.links) {
      if (tier_of(link.upper.device) != tier || tier_of(link.lower.device) != tier - 1) continue;
      joined[link.upper.device].insert(link.lower.device);
      joined[link.lower.device].insert(link.upper.device);
    }
    std::vector<Group> groups;
    std::set<std::string> seen;
    for (const auto& [first, peers] : joined) {
      if (!seen.insert(first).second) continue;
      Group group;
      for (Group pending{first}; !pending.empty();) {
        const std::string name = pending.back();
        pending.pop_back();
        if (tier_of(name) == tier && intended_as_.contains(name)) group.push_back(name);
        for (const std::string& peer : joined.at(name)) {
          if (seen.insert(peer).second) pending.push_back(peer);
        }
      }
      if (!group.empty()) groups.push_back(std::move(group));
    }
    return groups;
  }

  // Reports the switches whose AS differs from most of the group's. Returns the group's AS, if it has a majority.
  std::optional<As> check_same_as(const Group& group) {
    report_.checked("AS numbers");
    std::map<As, std::size_t> votes;
    std::map<As, std::size_t> undisputed;
    for (const std::string& name : group) {
      ++votes[intended_as_.at(name)];
      if (!disputed_.contains(name)) ++undisputed[intended_as_.at(name)];
    }
    const auto usual = majority_of(votes) ? majority_of(votes) : majority_of(undisputed);
    if (!usual) {
      report_.add(
          {"bgp.spine-as", "spines that serve the same switches have different AS numbers, and none has a majority"},
          places_of(group));
      return std::nullopt;
    }
    for (const std::string& name : group) {
      if (intended_as_.at(name) != *usual) {
        if (blamed_.contains(name)) continue;
        blame(name,
              "the spine has AS " + to_string(intended_as_.at(name)) + ", but the other spines of its group have " +
                  to_string(*usual),
              advise_as(name, *usual, ", and correct the remote-as on its neighbours."));
      } else if (votes.at(*usual) > 1) {
        confirmed_.insert(name);
      }
    }
    spine_numbers_.insert(*usual);
    return usual;
  }

  void check_pods(const std::vector<Group>& pods) {
    std::map<As, std::vector<const Group*>> by_as;
    for (const Group& pod : pods) {
      if (const auto as = check_same_as(pod)) by_as[*as].push_back(&pod);
    }
    if (by_as.size() < 2) return;
    for (const auto& [as, sharing] : by_as) {
      if (sharing.size() < 2) continue;
      for (const Group* pod : sharing) {
        report_.add({"bgp.spine-as",
                     "the spines of several pods share AS " + to_string(as) + ", but another pod uses a different AS",
                     "Give each pod its own AS, or give all pods the same AS.", fabricgate::Severity::warning},
                    places_of(*pod));
      }
    }
  }

  void check_leaves() {
    std::map<As, Group> by_as;
    for (const auto& [name, as] : intended_as_) {
      if (tier_of(name) == 1 && !blamed_.contains(name)) by_as[as].push_back(name);
    }
    for (auto& [as, leaves] : by_as) {
      report_.checked("AS numbers");
      const bool spines = spine_numbers_.contains(as);
      if (leaves.size() < 2 && !spines) continue;
      const auto undisputed = [&](const std::string& name) { return !disputed_.contains(name); };
      if (!spines && std::ranges::count_if(leaves, undisputed) == 1) std::erase_if(leaves, undisputed);
      for (const std::string& name : leaves) {
        blame(name, "AS " + to_string(as) +
                        (spines ? " is also used by the spines" : " is used by more than one leaf") +
                        ", so BGP rejects routes between them as loops");
      }
    }
  }

  void check_remote_as() {
    for (const RemoteAs& remote : remote_as_statements_) {
      const std::string& far = remote.about.device;
      if (remote.as == intended_as_.at(far) || (blamed_.contains(far) && intended_as_.at(far) == saved_as(far)))
        continue;
      if (remote.as == saved_as(far)) continue;
      const std::string message = "the BGP neighbour's remote-as is " + to_string(remote.as) +
                                  ", but the far switch has AS " + to_string(saved_as(far));
      if (confirmed_.contains(far) || blamed_.contains(far)) {
        report_.add(
            {"bgp.neighbor", message, "Set the neighbour's remote-as to " + to_string(intended_as_.at(far)) + "."},
            {remote.by});
      } else {
        report_.add({"bgp.neighbor", message + "; nothing shows which is intended"}, {remote.by, remote.about});
      }
    }
  }

  const Context& context_;
  const Sessions& sessions_;
  Report& report_;
  AsClaims claims_;
  std::vector<RemoteAs> remote_as_statements_;
  std::set<const BgpNeighbor*> matched_;
  std::map<std::string, As> intended_as_;  // each switch's own AS, unless its neighbours outvote it
  std::set<std::string> confirmed_;        // switches whose AS another switch agrees with
  std::set<std::string> disputed_;         // switches that have neighbours, none of which expects the switch's AS
  std::set<std::string> blamed_;
  std::set<As> spine_numbers_;
};

void check_router_ids(const Fabric& fabric, Report& report) {
  std::map<std::uint32_t, Group> by_id;
  for (const auto& [name, config] : fabric.switches) {
    if (config.router_id) by_id[*config.router_id].push_back(name);
    if (!config.router_id && config.tables.contains(Table::bgp)) report.not_checked("router ids", "none is set", name);
  }
  for (const auto& [id, switches] : by_id) {
    report.checked("router ids");
    if (switches.size() < 2) continue;
    report.add({"bgp.router-id", "router id " + format_ip(id) + " is used by more than one switch"},
               places_of(switches));
  }
}

}  // namespace

void check_bgp(const Context& context, const std::vector<Adjacency>& adjacencies, const Sessions& sessions,
               Report& report) {
  BgpCheck(context, sessions, report).run(adjacencies);
  check_router_ids(context.fabric, report);
}

}  // namespace switch_audit::routing
