// Decides whether a retest has shown that an earlier fault is gone. A pass shows nothing about a part that carried no
// traffic, or in a test too easy to have found the fault.
#pragma once

#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// What is left of a fault after a retest. The fault is cleared if `open` is empty.
struct Remainder {
  std::vector<Conditions> open;
  std::string reason;  // why the first of them is still open, as a lower-case clause
};

class Clearance {
 public:
  // `now` is the retest's own outcome. What is carried over into it afterwards does not count.
  Clearance(const Journal& journal, const Localization& now);

  Remainder of_node(const std::string& node, const std::vector<Conditions>& found_with) const;
  Remainder of_path(const FailingPath& path) const;
  Remainder of_switch(const FaultySwitch& fault, const Localization& earlier) const;

 private:
  using Names = std::set<std::string>;

  std::string why_weaker(search::Node node, const Conditions& then) const;
  std::string why_idle(search::Node node, const Conditions& then) const;
  std::string why_not_passed(const std::string& name, const Conditions& then) const;
  std::string why_not_crossed(const FaultySwitch& fault, const Localization& earlier, const Conditions& then) const;
  // Whether a pair passed, no slower than the earlier threshold, whose two nodes satisfy `test` in either order.
  bool has_passing_pair(const Conditions& then,
                        const std::function<bool(const std::string&, const std::string&)>& test) const;

  const Journal& journal_;
  const Localization& now_;
  std::map<std::string, search::Node> healthy_;
  Names faulty_;
  std::vector<double> best_gbs_;  // each node's fastest pair on all its NICs
};

}  // namespace fabricgate::workflow
