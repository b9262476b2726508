// Collects what the checks find, so that one fault on a thousand ports is one finding.
#pragma once

#include "../model/fabric.hpp"
#include "fabricgate/audit.hpp"

namespace switch_audit {

struct Fault {
  std::string id;       // as in "qos.pfc"
  std::string message;  // faults with the same id and message become one finding
  std::string remedy;   // empty to use the id's remedy in configs/findings/switch-audit.yaml
  fabricgate::Severity severity = fabricgate::Severity::error;
};

class Report {
 public:
  // Records a fault at `ends`. An end with no port is a whole switch, and no ends at all is the whole fabric. `detail`
  // is the text that differs between occurrences; the finding quotes the first few.
  void add(const Fault& fault, const std::vector<End>& ends = {}, const std::string& detail = {});
  // Records that the check ran on at least one device.
  void checked(const std::string& check) { checked_.insert(check); }
  // Records that the check could not run on `device`, or in general if that is empty. All such records become one
  // `audit.not-checked` finding.
  void not_checked(const std::string& check, const std::string& reason, const std::string& device = {});
  // Records a warning that makes the verdict inconclusive.
  void add_inconclusive(Fault fault, const std::vector<End>& ends = {}, const std::string& detail = {});

  void write_to(fabricgate::Audit& audit) const;

 private:
  struct Entry {
    Fault fault;
    std::vector<End> ends;
    std::vector<std::string> details;
  };

  std::string describe_gaps() const;

  std::vector<Entry> entries_;
  std::map<std::pair<std::string, std::string>, std::size_t> index_;
  std::set<std::string> checked_;
  std::map<std::pair<std::string, std::string>, std::set<std::string>> not_checked_;
  bool lacks_evidence_ = false;
};

}  // namespace switch_audit
