#include "workflow/localize/statuses.hpp"

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::workflow {
namespace {

using search::Health;
using search::Node;

class StatusReviser {
 public:
  StatusReviser(const Journal& journal, const search::Classes& classes, const std::optional<Localization>& earlier)
      : journal_(journal), classes_(classes), earlier_(earlier), statuses_(classes.nodes) {}

  RevisedStatuses revise(const std::vector<search::SwitchFault>& switch_faults) {
    if (journal_.soak_seconds) apply_soak();
    apply_link_flaps();
    apply_unreliable_partners();
    apply_lone_pair_rule();
    apply_unused_nics();
    explain_untested_rails();
    apply_incidents(switch_faults);
    revised_.nodes = std::move(statuses_);
    return std::move(revised_);
  }

 private:
  void apply_soak() {
    revised_.soak = search::judge_soak(journal_.testbed, classes_, journal_.readings);
    for (const search::SoakResult& result : revised_.soak) {
      if (!result.failures.empty()) revised_.failed_in_soak.insert(result.node);
      statuses_[result.node] = result.status;
    }
  }

  // A node whose counters show a link flap is not healthy. It is faulty only if the link flapped with two healthy
  // partners, as for any other failure; otherwise it is undecided.
  void apply_link_flaps() {
    const auto steady = [&](Node node) {
      return statuses_[node].health == Health::healthy &&
             journal_.nics[node].flaps.value_or(std::vector<LinkFlap>()).empty();
    };
    std::map<Node, std::map<Node, std::size_t>> flapped_with;
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const std::vector<Node>& pair = journal_.readings[index].trial.nodes;
      const std::optional<Node> node = journal_.details[index].flapped;
      if (!node || pair.size() != 2) continue;
      if (const Node partner = pair[pair[0] == *node ? 1 : 0]; steady(partner)) flapped_with[*node][partner] = index;
    }
    for (Node node = 0; node < statuses_.size(); ++node) {
      search::NodeStatus& status = statuses_[node];
      const auto& flaps = journal_.nics[node].flaps;
      if (!flaps || flaps->empty() || status.health == Health::faulty) continue;
      status.health = flapped_with[node].size() >= 2 ? Health::faulty : Health::undecided;
      status.reason = "the link of " + flaps->front().nic + " went down during the search";
      status.next_test = "Run a longer --soak, to see whether the link goes down again.";
      for (const auto& [partner, index] : flapped_with[node]) status.failed_readings.push_back(index);
    }
  }

  // A node that may have caused an unexplained error is undecided, however many other trials it passed.
  void apply_incidents(const std::vector<search::SwitchFault>& switch_faults) {
    std::set<std::string> faulty_before;
    if (earlier_) {
      for (const FaultyNode& fault : earlier_->faulty) faulty_before.insert(fault.node);
    }
    const auto is_faulty = [&](Node node) {
      const Health health = statuses_[node].health;
      const Subject& subject = journal_.node_group.subjects[node];
      return health == Health::faulty || subject.dropped || std::ranges::any_of(subject.readiness, is_error) ||
             (health != Health::healthy && faulty_before.contains(journal_.testbed.nodes[node].name));
    };
    revised_.incidents = find_incidents(journal_, classes_, switch_faults, is_faulty);
    // A node that never completed a trial has a steady fault. The node search has said why it is still undecided.
    std::erase_if(revised_.incidents, [&](const auto& entry) {
      const search::NodeStatus& status = classes_.nodes[entry.first];
      return !status.busbw_gbs && !journal_.cut_short && journal_.testbed.nodes[entry.first].present;
    });
    for (const auto& [node, incident] : revised_.incidents) {
      if (statuses_[node].health == Health::faulty) continue;
      statuses_[node].health = Health::undecided;
      statuses_[node].reason = incident.reason;
      statuses_[node].next_test = incident.next_test;
    }
  }

  // A partner that later failed in the soak, or flapped, is no longer known to be good, so other nodes' failures with
  // that partner no longer count. Nor does a crash of only the partner's rank. A faulty node that is left with fewer
  // than two good partners becomes undecided.
  void apply_unreliable_partners() {
    const auto is_good = [&, before = statuses_](Node node) {
      const auto& flaps = journal_.nics[node].flaps;
      return before[node].health == Health::healthy ||
             (!revised_.failed_in_soak.contains(node) && (!flaps || flaps->empty()));
    };
    for (Node node = 0; node < statuses_.size(); ++node) {
      search::NodeStatus& status = statuses_[node];
      if (status.health != Health::faulty) continue;
      std::set<Node> good_partners;
      std::erase_if(status.failed_readings, [&](std::size_t index) {
        const std::vector<Node>& pair = journal_.readings[index].trial.nodes;
        const Node partner = pair[pair[0] == node ? 1 : 0];
        const bool counts = is_good(partner) && crashed_nodes(journal_, index) != std::vector{partner};
        if (counts) good_partners.insert(partner);
        return !counts;
      });
      if (good_partners.size() >= 2) continue;
      status.health = Health::undecided;
      status.reason = "the node failed, but with partners that crashed, later failed in the soak or had link flaps";
      status.next_test = "Test it with two healthy nodes, while the fabric carries no other traffic.";
    }
  }

  // A single pair has no other pairs to be compared with, so it is healthy only if it meets a floor.
  void apply_lone_pair_rule() {
    const auto took_part = [](const search::NodeStatus& status) { return status.busbw_gbs.has_value(); };
    if (std::ranges::count_if(statuses_, took_part) != 2 || (journal_.testbed.floor_gbs && !classes_.all_slow)) return;
    for (search::NodeStatus& status : statuses_) {
      if (!took_part(status) || (!classes_.all_slow && status.health != Health::healthy)) continue;
      // If other nodes were found faulty, this pair did have something to be compared with.
      if (!classes_.all_slow && std::ranges::count(statuses_, Health::faulty, &search::NodeStatus::health) != 0) return;
      status.health = Health::undecided;
      status.reason = classes_.all_slow
                          ? "the pair is below the floor, and with two nodes the search cannot tell which is at fault"
                          : "with only two nodes, the search cannot tell which would be at fault, "
                            "and with no floor it cannot tell whether the pair is slow";
      status.next_test = "Repeat the search with two more nodes that are known to be healthy.";
    }
  }

  // A pass says nothing about the NICs that the collective leaves idle.
  void apply_unused_nics() {
    if (!uses_one_nic(*journal_.node_group.check)) return;
    for (Node node = 0; node < statuses_.size(); ++node) {
      const std::vector<std::optional<Nic>>& rails = journal_.node_group.subjects[node].rails;
      const auto passed = [](const BusyNic& busy) { return busy.best_gbs > 0; };
      search::NodeStatus& status = statuses_[node];
      if (status.health != Health::healthy || rails.size() < 2 ||
          std::ranges::count_if(journal_.nics[node].busy, passed) >= std::ssize(rails))
        continue;
      status.health = Health::undecided;
      status.reason =
          "the node passed, but a send-receive between two nodes tests only one of its " + counted(rails.size(), "NIC");
      status.next_test = "Start a new search with --collective all_reduce or alltoall, which use every NIC.";
    }
  }

  // A pair with no path between rails to test is inconclusive, and that is why its nodes are undecided.
  void explain_untested_rails() {
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const std::vector<Finding>& findings = journal_.details[index].findings;
      const auto cause = std::ranges::find_if(findings, [](const Finding& finding) {
        return finding.id == "rails.isolated"_id || finding.id == "rails.single"_id;
      });
      if (cause == findings.end()) continue;
      for (const Node node : journal_.readings[index].trial.nodes) {
        search::NodeStatus& status = statuses_[node];
        if (status.health != Health::undecided || classes_.nodes[node].busbw_gbs) continue;
        status.reason = cause->id == "rails.isolated"_id
                            ? "no traffic passed between the rails of the node's pairs"
                            : "the node's pairs had only one rail, so --cross-rail had nothing to test";
        status.next_test = "If the fabric is built that way, start a new search without --cross-rail.";
      }
    }
  }

  const Journal& journal_;
  const search::Classes& classes_;
  const std::optional<Localization>& earlier_;
  std::vector<search::NodeStatus> statuses_;
  RevisedStatuses revised_;
};

}  // namespace

RevisedStatuses revise_statuses(const Journal& journal, const search::Classes& classes,
                                const std::vector<search::SwitchFault>& switch_faults,
                                const std::optional<Localization>& earlier) {
  return StatusReviser(journal, classes, earlier).revise(switch_faults);
}

}  // namespace fabricgate::workflow
