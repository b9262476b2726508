// Holds one setting of each port against its switch's other ports, and against the other switches.
#pragma once

#include "report.hpp"

namespace switch_audit {

enum class Validity {
  valid,  // right in itself, though it may differ from its peers'
  off,    // a fault if any peer has it on
  wrong,  // a fault whatever its peers have
};

struct PortSetting {
  std::string text;  // it follows "has", as in "PFC on priority 3"; equal settings have equal texts
  Validity validity = Validity::valid;
};

using PortSettings = std::vector<std::pair<End, PortSetting>>;

struct Rule {
  std::string id;
  std::string remedy;
  std::string peers = "other fabric ports";
};

class PeerComparison {
 public:
  explicit PeerComparison(const PortSettings& settings);
  // Ports that are sound set the intent: one vote a switch, or else one a port. What is off everywhere is a warning.
  void report_differences(const Rule& rule, Report& report) const;
  // What this switch's ports are taken to be meant to have. Null if nothing says.
  const std::string* expected_on(const std::string& device) const;

 private:
  using EndsBySetting = std::map<std::string, std::vector<End>>;  // by a trait's text
  struct Tally {
    EndsBySetting valid;
    std::map<std::pair<std::string, Validity>, std::vector<End>> invalid;
  };

  static const std::string* largest(const EndsBySetting& sides);
  void report_switch(const std::string& device, const Tally& tally, const Rule& rule, Report& report) const;

  std::map<std::string, Tally> switches_;
  EndsBySetting by_usual_;  // the switches, by what most of their ports have
  std::optional<std::string> usual_;
};

// Names every side of a disagreement that has no majority, and blames none.
void report_tie(const std::map<std::string, std::vector<End>>& sides, const Rule& rule, Report& report);

}  // namespace switch_audit
