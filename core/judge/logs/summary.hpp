#pragma once

#include "judge/logs/process_log.hpp"

namespace fabricgate::judge {

// Fills in `run` from its processes' logs and from the host engine's links in a transcript. Set `run.table` first.
void summarize(const std::vector<const ProcessLog*>& processes, const std::vector<std::pair<LinkNote, Quote>>& links,
               Run& run);

// NCCL truncates a host's name at the first dot.
inline std::string short_name(const std::string& host) {
  return host.substr(0, host.find('.'));
}

}  // namespace fabricgate::judge
