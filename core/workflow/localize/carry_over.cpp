#include "workflow/localize/carry_over.hpp"

#include <ranges>

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/clearance.hpp"
#include "workflow/localize/conditions.hpp"
#include "workflow/localize/network.hpp"
#include "workflow/localize/retest.hpp"

namespace fabricgate::workflow {
namespace {

constexpr const char* stale_mark = "From the earlier search; this one did not clear it.";

// Whether the node has had an error or a link flap, as opposed to merely too few passes.
bool has_lapsed(const Doubt& doubt) {
  return std::ranges::any_of(doubt.found_with, &Conditions::needs_soak);
}

void mark_stale(std::vector<std::string>& ticket) {
  if (!has(ticket, stale_mark)) ticket.insert(ticket.begin(), stale_mark);
}

// Once a node is faulty, its earlier errors are explained, and a repair can be confirmed without a soak.
std::vector<Conditions> as_explained(std::vector<Conditions> found_with) {
  for (Conditions& conditions : found_with) conditions.needs_soak = false;
  return found_with;
}

class CarryOver {
 public:
  CarryOver(const Journal& journal, const Localization& earlier, Localization& now, Judgement& judgement)
      : clearance_(journal, now),
        earlier_(earlier),
        now_(now),
        judgement_(judgement),
        passed_(now.healthy.begin(), now.healthy.end()) {
    for (std::size_t index = 0; index < now.faulty.size(); ++index) faulty_[now.faulty[index].node] = index;
    for (std::size_t index = 0; index < now.doubts.size(); ++index) doubts_[now.doubts[index].node] = index;
  }

  void merge() {
    for (const FaultyNode& fault : earlier_.faulty) keep_fault(fault);
    for (const Doubt& doubt : earlier_.doubts) keep_doubt(doubt);
    for (const std::string& node : earlier_.healthy) keep_healthy(node);
    for (const FaultySwitch& fault : earlier_.switches) keep_switch_fault(fault);
    keep_paths();
    replace_outcomes();
    now_.topology = earlier_.topology;
  }

 private:
  // Whether this search left the node undecided only because it was cut short.
  bool is_unreached(const std::string& node) const {
    return !now_.complete && doubts_.contains(node) && !has_lapsed(now_.doubts[doubts_.at(node)]);
  }

  void keep_fault(FaultyNode fault) {
    if (faulty_.contains(fault.node))
      return merge_conditions(fault.found_with, now_.faulty[faulty_.at(fault.node)].found_with);
    Remainder left = clearance_.of_node(fault.node, fault.found_with);
    if (left.open.empty()) return;
    judgement_.findings.push_back({.id = "localize.not-cleared"_id,
                                   .node = fault.node,
                                   .device = fault.nic,
                                   .message = "the node was faulty in the earlier search, and " + left.reason});
    fault.found_with = std::move(left.open);
    if (doubts_.contains(fault.node) && has_lapsed(now_.doubts[doubts_.at(fault.node)]))
      merge_conditions(now_.doubts[doubts_.at(fault.node)].found_with, fault.found_with);
    mark_stale(fault.ticket);
    now_.carried_over.push_back(fault.node);
    now_.faulty.push_back(std::move(fault));
  }

  void keep_doubt(Doubt doubt) {
    if (faulty_.contains(doubt.node))
      return merge_conditions(as_explained(doubt.found_with), now_.faulty[faulty_.at(doubt.node)].found_with);
    if (doubts_.contains(doubt.node) && !is_unreached(doubt.node))
      return merge_conditions(doubt.found_with, now_.doubts[doubts_.at(doubt.node)].found_with);
    Remainder left = clearance_.of_node(doubt.node, doubt.found_with);
    if (left.open.empty()) return;
    if (passed_.contains(doubt.node)) {
      judgement_.doubt({.id = "localize.not-cleared"_id,
                        .node = doubt.node,
                        .message = "the node was undecided in the earlier search, and " + left.reason});
    }
    doubt.found_with = std::move(left.open);
    now_.carried_over.push_back(doubt.node);
    kept_doubts_.push_back(std::move(doubt));
  }

  void keep_healthy(const std::string& node) {
    const bool tested = passed_.contains(node) || faulty_.contains(node) || doubts_.contains(node);
    if (tested && !is_unreached(node)) return;
    now_.carried_over.push_back(node);
    kept_healthy_.push_back(node);
  }

  void keep_switch_fault(FaultySwitch fault) {
    const auto again = std::ranges::find_if(now_.switches, [&](const FaultySwitch& other) {
      return std::tie(other.place, other.switches, other.rail) == std::tie(fault.place, fault.switches, fault.rail) &&
             (other.certain || !fault.certain);
    });
    if (again != now_.switches.end()) {
      // The NICs that were recorded are those of the first witness. On another node, only their number applies.
      if (again->witnesses.empty() || fault.witnesses.empty() || again->witnesses.front() != fault.witnesses.front()) {
        for (Conditions& conditions : fault.found_with) std::ranges::fill(conditions.nics, UsedNic());
      }
      return merge_conditions(fault.found_with, again->found_with);
    }
    Remainder left = clearance_.of_switch(fault, earlier_);
    if (left.open.empty()) return;
    judgement_.lacks_evidence = true;
    judgement_.findings.push_back({.id = "localize.not-cleared"_id,
                                   .severity = fault.certain ? Severity::error : Severity::warning,
                                   .message = "the " + std::string(name_of(fault.place)) +
                                              " fault from the earlier search still stands, because " + left.reason});
    fault.found_with = std::move(left.open);
    mark_stale(fault.ticket);
    now_.switches.push_back(std::move(fault));
  }

  // Returns why the path still stands, or nothing if it is cleared or this search lists it too.
  std::string keep_path(FailingPath path) {
    const auto again = std::ranges::find(now_.paths, path.nodes, &FailingPath::nodes);
    if (again != now_.paths.end()) {
      merge_conditions(path.found_with, again->found_with);
      return "";
    }
    Remainder left = clearance_.of_path(path);
    if (left.open.empty()) return "";
    path.found_with = std::move(left.open);
    now_.paths.push_back(std::move(path));
    return left.reason;
  }

  // The groups that this search found replace the earlier ones only if it classified all their nodes again.
  bool has_regrouped() const {
    const auto is_classified = [&](const std::string& node) {
      return passed_.contains(node) || faulty_.contains(node);
    };
    return !now_.groups.empty() && std::ranges::all_of(earlier_.groups | std::views::join, is_classified);
  }

  void keep_paths() {
    const GroupIndex before(earlier_.groups);
    const GroupIndex since(has_regrouped() ? now_.groups : decltype(now_.groups)());
    bool groups_stand = false;
    for (const FailingPath& path : paths_to_retest(earlier_)) {
      const std::string reason = since.spans(path.nodes) ? "" : keep_path(path);
      if (reason.empty()) continue;
      const bool between_groups = before.spans(path.nodes);
      groups_stand = groups_stand || between_groups;
      Finding finding{.id = "localize.not-cleared"_id,
                      .message = join(path.nodes, " and ") +
                                 (between_groups ? " were in different groups" : " failed with each other") +
                                 " in the earlier search, and " + reason};
      if (path.certain) {
        judgement_.findings.push_back(std::move(finding));
      } else {
        judgement_.doubt(std::move(finding));
      }
    }
    if (!groups_stand || has_regrouped()) return;
    now_.groups = earlier_.groups;
    now_.between_groups_gbs = earlier_.between_groups_gbs;
  }

  // Drops what this search said of the nodes that keep their earlier class, and lists them under that class.
  void replace_outcomes() {
    const std::set<std::string> kept(now_.carried_over.begin(), now_.carried_over.end());
    const auto is_kept = [&](const std::string& node) { return kept.contains(node); };
    std::erase_if(now_.healthy, is_kept);
    std::erase_if(now_.undecided, is_kept);
    std::erase_if(now_.doubts, [&](const Doubt& doubt) { return is_kept(doubt.node); });
    std::erase_if(judgement_.findings, [&](const Finding& finding) {
      return (finding.id == "localize.undecided"_id || (finding.id == "localize.absent"_id && !now_.complete)) &&
             is_kept(*finding.node);
    });
    now_.healthy.insert(now_.healthy.end(), kept_healthy_.begin(), kept_healthy_.end());
    for (const Doubt& doubt : kept_doubts_) {
      now_.undecided.push_back(doubt.node);
      now_.doubts.push_back(doubt);
      judgement_.doubt(
          {.id = "localize.undecided"_id, .node = doubt.node, .message = doubt.reason, .remedy = doubt.next_test});
    }
  }

  const Clearance clearance_;
  const Localization& earlier_;
  Localization& now_;
  Judgement& judgement_;
  // This search's own outcome for each node. The numbers are indices into `now_`.
  std::set<std::string> passed_;
  std::map<std::string, std::size_t> faulty_;
  std::map<std::string, std::size_t> doubts_;
  std::vector<std::string> kept_healthy_;
  std::vector<Doubt> kept_doubts_;
};

}  // namespace

void carry_over(const Journal& journal, const Localization& earlier, Localization& now, Judgement& judgement) {
  CarryOver(journal, earlier, now, judgement).merge();
}

}  // namespace fabricgate::workflow
