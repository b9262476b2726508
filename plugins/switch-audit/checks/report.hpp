// Collects what the checks find, so that one fault on a thousand ports is one finding.
#pragma once

#include "../model/fabric.hpp"
#include "fabricgate/audit.hpp"

namespace switch_audit {

struct Fault {
  std::string id;       // as in "qos.pfc"
  std::string message;  // faults with the same id and message are one finding, which then says where
  std::string remedy;
  fabricgate::Severity severity = fabricgate::Severity::error;
};

class Report {
 public:
  // An end's port may be empty. With no end, the fault is the whole fabric's.
  // The detail is what differs from case to case. The finding quotes the first few.
  void add(const Fault& fault, const std::vector<End>& ends = {}, const std::string& detail = {});
  // The check was made somewhere.
  void checked(const std::string& check) { checked_.insert(check); }
  // It could not be made on this switch, or anywhere if that is empty. All these become one info finding.
  void not_checked(const std::string& check, const std::string& reason, const std::string& device = {});
  // A warning that rules out a pass.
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
