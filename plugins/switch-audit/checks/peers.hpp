// Holds one setting of each port against its switch's other ports, and against the other switches.
#pragma once

#include "report.hpp"

namespace switch_audit {

enum class Standing {
  sound,  // right in itself, though it may differ from its peers'
  off,    // a fault if any peer has it on
  wrong,  // a fault whatever its peers have
};

struct Trait {
  std::string text;  // it follows "has", as in "PFC on priority 3"; equal settings have equal texts
  Standing standing = Standing::sound;
};

using Traits = std::vector<std::pair<End, Trait>>;

struct Rule {
  std::string id;
  std::string remedy;
  std::string peers = "other fabric ports";
};

class Peers {
 public:
  explicit Peers(const Traits& traits);
  // Ports that are sound set the intent: one vote a switch, or else one a port. What is off everywhere is a warning.
  void judge(const Rule& rule, Ledger& ledger) const;
  // What this switch's ports are taken to be meant to have. Null if nothing says.
  const std::string* intent_of(const std::string& device) const;

 private:
  using Sides = std::map<std::string, std::vector<End>>;  // by a trait's text
  struct Tally {
    Sides sound;
    std::map<std::pair<std::string, Standing>, std::vector<End>> unsound;
  };

  static const std::string* largest(const Sides& sides);
  void judge_switch(const std::string& device, const Tally& tally, const Rule& rule, Ledger& ledger) const;

  std::map<std::string, Tally> switches_;
  Sides by_usual_;  // the switches, by what most of their ports have
  std::optional<std::string> usual_;
};

// Names every side of a disagreement that has no majority, and blames none.
void report_tie(const std::map<std::string, std::vector<End>>& sides, const Rule& rule, Ledger& ledger);

}  // namespace switch_audit
