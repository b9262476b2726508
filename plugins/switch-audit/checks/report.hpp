// Collects what the checks find, so that one fault on a thousand ports is one finding.
#pragma once

#include "../model/fabric.hpp"
#include "fabricgate/audit.hpp"

namespace switch_audit {

struct Fault {
  std::string id;       // as in "qos.pfc"
  std::string message;  // faults with the same id, message and remedy become one finding
  std::string remedy;   // empty to use the id's remedy in configs/findings/switch-audit.yaml
  fabricgate::Severity severity = fabricgate::Severity::error;
};

// Joins the first few names, as in "a, b, c, d and 3 more".
std::string some_of(const std::vector<std::string>& names);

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
  // Records that the check could not judge `end`, because unknown commands of its switch may affect `subject`. This
  // makes the verdict inconclusive.
  void not_understood(const std::string& check, Subject subject, const SwitchConfig& config, const End& end);

  bool ran(const std::string& check) const { return checked_.contains(check); }
  // Whether not_checked() recorded the check for `device`, or for anything if that is empty.
  bool skipped(const std::string& check, const std::string& device = {}) const;
  bool has_errors() const;

  void write_to(fabricgate::Audit& audit) const;

 private:
  struct Entry {
    Fault fault;
    std::vector<End> ends;
    std::vector<std::string> details;  // the first few
    std::size_t more_details = 0;
    std::size_t more_ends = 0;  // those that did not fit in the report
    std::string last_detail;
  };

  Entry& entry_for(const Fault& fault);
  static fabricgate::Finding finding_of(const Entry& entry, std::vector<End> ends);
  std::string describe_gaps() const;

  std::vector<Entry> entries_;
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> index_;
  std::size_t places_ = 0;
  std::set<std::string> checked_;
  std::map<std::pair<std::string, std::string>, std::set<std::string>> not_checked_;
  bool lacks_evidence_ = false;
};

}  // namespace switch_audit
