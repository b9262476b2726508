// Compares one setting across the ports of each switch, and across switches, and reports the ports that differ.
#pragma once

#include "report.hpp"

namespace switch_audit {

enum class Validity {
  valid,  // acceptable, but still a fault if it differs from the majority
  off,    // an error if any peer has the feature on, otherwise a warning
  wrong,  // an error whatever the peers have
};

struct PortSetting {
  std::string text;  // a phrase that follows "has", as in "PFC on priority 3"; settings are compared by this text
  Validity validity = Validity::valid;
};

using PortSettings = std::vector<std::pair<End, PortSetting>>;

// The finding to report for a difference.
struct Rule {
  std::string id;
  std::string remedy;  // empty to use the id's standard remedy
  std::string peers = "other fabric ports";
  std::string part = "the port";
};

class PeerComparison {
 public:
  explicit PeerComparison(const PortSettings& settings);
  // Only valid settings vote. Each switch casts one vote, for the setting that most of its ports have. If the switches
  // tie, each port is compared only with the rest of its switch.
  void report_differences(const Rule& rule, Report& report) const;
  // The setting that this switch's ports should have. Null if there is no majority.
  const std::string* expected_on(const std::string& device) const;

 private:
  using EndsBySetting = std::map<std::string, std::vector<End>>;  // keyed by PortSetting::text
  struct Tally {
    EndsBySetting valid;
    std::map<std::pair<std::string, Validity>, std::vector<End>> invalid;
  };

  static const std::string* largest(const EndsBySetting& sides);
  void report_switch(const std::string& device, const Tally& tally, const Rule& rule, Report& report) const;

  std::map<std::string, Tally> switches_;
  EndsBySetting by_usual_;  // the switches, grouped by the setting that most of their ports have
  std::optional<std::string> usual_;
};

// Reports a disagreement that has no majority as one finding, which names every side.
void report_tie(const std::map<std::string, std::vector<End>>& sides, const Rule& rule, Report& report);

}  // namespace switch_audit
