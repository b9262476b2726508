#pragma once

#include <map>
#include <set>

#include "fabricgate/detection.hpp"

namespace fabricgate::judge {

// What the readiness checks found, and which of them could be made.
class ReadinessReport {
 public:
  void add(Finding finding) { findings_.push_back(std::move(finding)); }
  // Turns the findings with this id into errors, unless every node has such a finding. `nodes` is the number of nodes.
  void escalate_unless_on_all_nodes(const std::string& id, std::size_t nodes);
  void made(const std::string& check) { made_.insert(check); }
  void missed(const std::string& check, const std::string& reason, const std::string& host);
  // Records the check as made if `known` is true, and otherwise as missed for `reason`. Returns `known`.
  bool can_make(const std::string& check, bool known, const std::string& reason, const std::string& host);

  // The checks that were made and were not missed on any node.
  std::vector<std::string> checked() const;
  bool checked_nothing() const { return made_.empty(); }
  // All the findings. If any checks were missed, one last finding lists them.
  std::vector<Finding> findings() const;

  std::vector<NicSettings> nics;  // the NICs' settings, as the plugins read them

 private:
  struct Gap {
    std::string reason;
    std::set<std::string> hosts;
  };

  std::vector<Finding> findings_;
  std::set<std::string> made_;
  std::map<std::string, Gap> missed_;
};

}  // namespace fabricgate::judge
