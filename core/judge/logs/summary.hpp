#pragma once

#include "judge/logs/process_log.hpp"

namespace fabricgate::judge {

// Fills in what the processes' logs, and a transcript's links, say of a run whose table is already set.
void summarize(const std::vector<const ProcessLog*>& processes, const std::vector<std::pair<LinkNote, Quote>>& links,
               Run& run);

// NCCL cuts a host's name at its first dot.
inline std::string short_name(const std::string& host) {
  return host.substr(0, host.find('.'));
}

}  // namespace fabricgate::judge
