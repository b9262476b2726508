// Judges one reading of a node's links against the last one.
#pragma once

#include "judge/links/counter_rules.hpp"
#include "model/link_health.hpp"
#include "model/link_state.hpp"
#include "model/protocol/link_facts.hpp"

namespace fabricgate::judge {

struct LinkReading {
  const NodeFacts& node;
  const LinkFacts& facts;
  std::vector<Nic> nics;        // the compute NICs
  bool nics_are_named = false;  // the user chose them, so links of other NICs are no longer followed
  double began = 0;             // this and the next are in Unix seconds
  double ended = 0;
  double hold_seconds = 0;  // how long a finding about something that happened is repeated
};

struct LinkJudgement {
  LinkHealth health;
  std::optional<LinkState> state;  // what to save; null if another command saved a reading while this one was made
};

// `findings` comes with what the other checks found on the node. This adds its own, without repeating a fault that is
// already there. If `earlier` is null, only the links' present state is judged.
LinkJudgement judge_link_health(const LinkReading& reading, const std::optional<LinkState>& earlier,
                                const CounterRules& rules, std::vector<Finding>& findings);

}  // namespace fabricgate::judge
