#pragma once

#include "base/pattern_set.hpp"
#include "config/plugins/registry.hpp"
#include "judge/logs/run.hpp"
#include "model/checks.hpp"
#include "model/result.hpp"

namespace fabricgate::judge {

// What a run is held to.
struct Criteria {
  const Check* check = nullptr;
  const config::Plugin* fabric = nullptr;  // null if none was asked for or detected
  bool named = false;                      // by the user
  Floors floors;
  bool live = false;                                     // we ran it, so all the evidence should be there
  std::map<std::string, std::vector<std::string>> nics;  // by host: the NICs that its ranks should open
};

// The patterns whose sightings the judge needs.
PatternSet watched_patterns(const config::Registry& registry);

Judgement judge_run(const Run& run, const Criteria& criteria, const config::Registry& registry);

}  // namespace fabricgate::judge
