// Decides which uplink, link or tier explains the slow crossings.
#include "base/host_list.hpp"
#include "base/statistics.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/switches/uplinks.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr double alike_within = 0.15;  // crossings are equally slow if all are within this fraction of their median
constexpr std::size_t few_children = 3;

class CrossingJudge {
 public:
  CrossingJudge(const SwitchInputs& inputs, const Uplinks& uplinks, Faults& faults)
      : layout_(inputs.layout),
        level_(*inputs.classes.level),
        uplinks_(uplinks),
        faults_(faults),
        any_cleared_(uplinks.any_cleared()) {
    for (const Branch& branch : uplinks.branches) unexplained_.insert(branch.slow.begin(), branch.slow.end());
  }

  void judge() {
    const std::size_t top = uplinks_.branches.size() - 1;
    for (std::size_t branch = 0; branch < top; ++branch) blame_uplink(branch);
    blame_only_link();
    for (std::size_t branch = top; branch >= uplinks_.sites.size(); --branch) blame_tier(branch);
    // Report the remaining slow crossings as undecided. Start with the slowest, because each report also covers the
    // other crossings that use the same suspect uplinks.
    std::vector<Ends> rest(unexplained_.begin(), unexplained_.end());
    std::ranges::stable_sort(rest, {}, [&](const Ends& ends) { return uplinks_.crossings.at(ends).best_gbs; });
    for (const Ends& ends : rest) {
      if (unexplained_.contains(ends)) report_undecided(ends);
    }
    list_unmeasured();
  }

 private:
  std::string name_of(std::size_t at) const {
    const Branch& branch = uplinks_.branches[at];
    if (branch.sites.size() == 1) return layout_.switches[branch.switches.front()].name;
    std::vector<std::string> names;
    for (const std::size_t each : branch.switches) names.push_back(layout_.switches[each].name);
    return fold_hosts(names);
  }

  template <class Branches>
  std::string names_of(const Branches& branches) const {
    std::vector<std::string> names;
    for (const std::size_t branch : branches) names.push_back(name_of(branch));
    return fold_hosts(names);
  }

  std::vector<double> figures_of(const std::vector<Ends>& crossings) const {
    std::vector<double> figures;
    for (const Ends& ends : crossings) {
      if (const auto best = uplinks_.crossings.at(ends).best_gbs) figures.push_back(*best);
    }
    return figures;
  }

  // Adds a fault whose message is `subject` followed by the measured and the expected busbw.
  SwitchFault& add_fault(const std::vector<Ends>& crossings, const std::string& subject) {
    SwitchFault& fault = faults_.emplace_back();
    fault.place = SwitchPlace::uplink;
    fault.example_nodes = uplinks_.crossings.at(crossings.front()).conclusive.back()->trial.nodes;
    if (const auto figures = figures_of(crossings); !figures.empty()) fault.busbw_gbs = median(figures);
    fault.expected_gbs = level_.typical_gbs;
    fault.message =
        subject + " " + outcome(fault.busbw_gbs) + ", while a healthy pair reaches " + in_gbs(level_.typical_gbs);
    return fault;
  }

  // Marks the branch and its slow crossings as covered by a reported fault.
  void explain(std::size_t branch) {
    named_.insert(branch);
    for (const Ends& ends : uplinks_.branches[branch].slow) unexplained_.erase(ends);
  }

  void blame_uplink(std::size_t branch) {
    const std::vector<Ends> proof = uplinks_.proof_against(branch);
    if (proof.empty()) return;
    std::set<std::size_t> far;
    for (const auto& [one, other] : proof) far.insert(uplinks_.branches[branch].holds(one) ? other : one);
    const std::string name = name_of(branch);
    SwitchFault& fault = add_fault(proof, "pairs through the uplink of " + name + " to " + names_of(far));
    fault.switches = {name};
    fault.message += "; the rest of their path passed other tests";
    fault.remedy = "Check the state, speed and error counters of the uplink ports of " + name + ", and their cables.";
    explain(branch);
  }

  void blame_only_link() {
    std::vector<Ends> proof;
    std::ranges::copy_if(unexplained_, std::back_inserter(proof),
                         [&](const Ends& ends) { return uplinks_.is_only_link(ends); });
    if (proof.empty()) return;
    const std::vector<std::size_t> sides = uplinks_.suspects(proof.front());
    const std::vector<std::string> names = {name_of(sides[0]), name_of(sides[1])};
    SwitchFault& fault = add_fault(proof, "pairs between " + join(names, " and "));
    fault.switches = names;
    fault.remedy = "Check the ports and cables that join " + join(names, " and ") + ", and any switch between them.";
    for (const std::size_t side : sides) explain(side);
  }

  std::set<std::size_t> children_of(std::size_t parent) const {
    std::set<std::size_t> children;
    for (const std::size_t site : uplinks_.branches[parent].sites) {
      const std::vector<std::size_t>& above = uplinks_.sites[site].branches;
      children.insert(*std::prev(std::ranges::find(above, parent)));
    }
    return children;
  }

  // Whether a suspect uplink further down, inside one of `children`, could explain this slow crossing.
  bool has_lower_suspect(const Ends& ends, const std::set<std::size_t>& children) const {
    return std::ranges::any_of(uplinks_.suspects(ends), [&](std::size_t suspect) {
      const Branch& lower = uplinks_.branches[suspect];
      return std::ranges::any_of(uplinks_.sites[lower.sites.front()].branches,
                                 [&](std::size_t above) { return above > suspect && children.contains(above); });
    });
  }

  // Counts the destinations to which `child` is slow with no other known cause. A destination is a sibling branch, or a
  // leaf outside all the siblings.
  std::size_t slow_partners(std::size_t child, const std::set<std::size_t>& children) const {
    const Branch& branch = uplinks_.branches[child];
    std::set<std::size_t> partners;
    for (const Ends& ends : branch.slow) {
      if (!unexplained_.contains(ends) || (any_cleared_ && has_lower_suspect(ends, children))) continue;
      const std::size_t far = branch.holds(ends.first) ? ends.second : ends.first;
      const std::vector<std::size_t>& above = uplinks_.sites[far].branches;
      const auto sibling = std::ranges::find_if(above, [&](std::size_t each) { return children.contains(each); });
      partners.insert(sibling == above.end() ? far : *sibling);
    }
    return partners.size();
  }

  // Whether every child's uplink is slow. With few children, each must have two slow crossings, because a single faulty
  // child could cause one slow crossing for every other child.
  bool all_slow(const std::set<std::size_t>& children) const {
    const std::size_t needed = children.size() > few_children || !any_cleared_ ? 1 : 2;
    return std::ranges::all_of(children, [&](std::size_t child) {
      return !uplinks_.branches[child].cleared && slow_partners(child, children) >= needed &&
             (children.size() > few_children || uplinks_.branches[child].slow.size() >= 2);
    });
  }

  bool are_alike(const std::vector<Ends>& crossings) const {
    const std::vector<double> figures = figures_of(crossings);
    if (figures.size() != crossings.size()) return figures.empty();
    const double middle = median(figures);
    return std::ranges::all_of(figures, [&](double gbs) { return std::abs(gbs - middle) <= alike_within * middle; });
  }

  void blame_tier(std::size_t at) {
    const Branch& branch = uplinks_.branches[at];
    const std::set<std::size_t> children = children_of(at);
    if (!all_slow(children)) return;
    std::vector<Ends> proof;
    std::ranges::copy_if(unexplained_, std::back_inserter(proof),
                         [&](const Ends& ends) { return branch.holds(ends.first) || branch.holds(ends.second); });
    if (proof.empty() || !are_alike(proof)) return;
    const std::string tier = branch.switches.empty() ? "the tier above them" : name_of(at);
    SwitchFault& fault = add_fault(proof, "all crossings between " + names_of(children) + ", through " + tier + ",");
    if (branch.switches.empty()) {
      fault.place = SwitchPlace::fabric;
    } else {
      fault.switches = {tier};
    }
    fault.remedy =
        "Check the links and settings of " + tier + ". If it is slower than one node by design, this is expected.";
    for (const Ends& ends : proof) unexplained_.erase(ends);
    for (const std::size_t site : branch.sites) {
      for (const std::size_t above : uplinks_.sites[site].branches) {
        if (above <= at) named_.insert(above);
      }
    }
  }

  void report_undecided(const Ends& ends) {
    const std::vector<std::size_t> suspects = uplinks_.suspects(ends);
    const std::vector<std::string> names = {name_of(ends.first), name_of(ends.second)};
    SwitchFault& fault = add_fault({ends}, "pairs between " + join(names, " and "));
    fault.certain = false;
    fault.switches = names;
    if (suspects.empty()) {
      fault.message += "; each of these two leaves passes with another leaf";
      fault.remedy =
          "Trace the route between " + join(names, " and ") + ", and read each port's counters during a test.";
    } else {
      fault.message += "; no pair has passed through the uplink of " + names_of(suspects);
      fault.remedy = "Find two other leaves whose nodes pass a test together. Then test a node under each of " +
                     names_of(suspects) + " against a node under each of those two.";
    }
    unexplained_.erase(ends);
    for (const std::size_t branch : suspects) explain(branch);
  }

  void list_unmeasured() {
    std::vector<std::size_t> unmeasured;
    for (std::size_t at = 0; at + 1 < uplinks_.branches.size(); ++at) {
      const Branch& branch = uplinks_.branches[at];
      if (!branch.cleared && branch.slow.empty() && !named_.contains(at)) unmeasured.push_back(at);
    }
    if (unmeasured.empty()) return;
    SwitchFault& fault = faults_.emplace_back();
    fault.place = SwitchPlace::uplink;
    fault.certain = false;
    if (unmeasured.size() == 1) fault.switches = {name_of(unmeasured.front())};
    fault.example_nodes = {uplinks_.sites[uplinks_.branches[unmeasured.front()].sites.front()].nodes.front()};
    fault.message = "no trial showed whether the uplink of " + names_of(unmeasured) + " is healthy";
    fault.remedy = "Test a node under each of those switches with a node under another switch.";
  }

  const Layout& layout_;
  const Level& level_;
  const Uplinks& uplinks_;
  Faults& faults_;
  bool any_cleared_;
  std::set<Ends> unexplained_;
  std::set<std::size_t> named_;  // the branches that a reported fault covers
};

}  // namespace

void judge_crossings(const SwitchInputs& inputs, Faults& faults) {
  for (const Uplinks& uplinks : map_uplinks(inputs)) CrossingJudge(inputs, uplinks, faults).judge();
}

}  // namespace fabricgate::workflow::search
