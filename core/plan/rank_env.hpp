// The variables of one node's NCCL ranks, and where each came from.
#pragma once

#include "plan/plan.hpp"

namespace fabricgate::plan {

// A setting of the site's or the user's that the ranks do not get.
struct Override {
  std::string setting;  // as in "NCCL_ALGO=Tree, from /etc/nccl.conf"
  std::string fate;     // as in "replaced by Ring, for the derived floor"
  Severity severity = Severity::info;
  auto operator<=>(const Override&) const = default;
};

struct RankEnv {
  Env env;
  Env origins;
  std::vector<std::string> unset;  // patterns
  std::vector<Override> overrides;
  std::vector<std::string> nics;  // that NCCL should then list
};

// The site's settings, with the user's over them.
Env chosen_env(const NodeFacts& node, const Settings& settings);

// From the bottom: the site's settings, what the fabrics and the check need, the user's variables, and the logging.
RankEnv nccl_env(const PlanRequest& request, std::size_t node, const Floors& floors);

// One finding for each override, with all the hosts that it applies to.
std::vector<Finding> report_overrides(const std::map<Override, std::vector<std::string>>& hosts_by_override);

}  // namespace fabricgate::plan
