#pragma once

#include "base/pattern_set.hpp"
#include "config/plugins/registry.hpp"
#include "judge/logs/run.hpp"
#include "model/checks.hpp"
#include "model/result.hpp"

namespace fabricgate::judge {

// What a run must achieve to pass.
struct Criteria {
  const Check* check = nullptr;
  const config::Plugin* fabric = nullptr;  // null if none was asked for or detected
  bool named = false;                      // the user named the fabric
  Floors floors;
  // True if fabricgate ran the job itself, in which case no evidence should be missing.
  bool live = false;
  bool through_nics = false;  // the fabric must carry even the connections within the run's one host
  std::map<std::string, std::vector<std::string>> nics;  // by host: the NICs that its ranks should open
  Parameters parameters;                                 // they say which of a fabric's features are required
};

// The plugins' banners and the lines about their features, which the log reader must look for.
PatternSet watched_patterns(const config::Registry& registry);

// The GPUs of the plugin whose banner the run's log has, or else those of the built-in vendor.
const GpuSupport& gpus_of(const Run& run, const config::Registry& registry);

Judgement judge_run(const Run& run, const Criteria& criteria, const config::Registry& registry);

}  // namespace fabricgate::judge
