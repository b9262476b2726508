#pragma once

#include <map>
#include <set>

#include "fabricgate/detection.hpp"

namespace fabricgate::judge {

// What the readiness checks found, and which of them could be made.
class ReadinessReport {
 public:
  void add(Finding finding) { findings_.push_back(std::move(finding)); }
  // A finding of this id becomes an error if some of the nodes are free of it.
  void fault_odd_nodes(const std::string& id, std::size_t nodes);
  void made(const std::string& check) { made_.insert(check); }
  void missed(const std::string& check, const std::string& reason, const std::string& host);
  // Notes the check as made or as missed, and returns `known`.
  bool can_make(const std::string& check, bool known, const std::string& reason, const std::string& host);

  // The checks that were made wherever they apply.
  std::vector<std::string> checked() const;
  bool checked_nothing() const { return made_.empty(); }
  // What was missed comes last, as one finding.
  std::vector<Finding> findings() const;

  std::vector<NicSettings> nics;  // as the plugins read them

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
