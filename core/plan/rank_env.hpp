// The variables of one node's NCCL ranks, and where each came from.
#pragma once

#include "plan/plan.hpp"

namespace fabricgate::plan {

// A site or user setting that the plan replaces or removes.
struct Override {
  std::string setting;  // as in "NCCL_ALGO=Tree, from /etc/nccl.conf"
  std::string change;   // as in "replaced by Ring for the derived floor"
  Severity severity = Severity::info;
  auto operator<=>(const Override&) const = default;
};

struct RankEnv {
  Env env;
  Env origins;                     // where each variable in `env` came from
  std::vector<std::string> unset;  // patterns for the inherited variables to remove
  std::vector<Override> overrides;
  std::vector<std::string> nics;  // the NICs that NCCL's log should list
  std::vector<std::string> library_folders;
};

// The site's settings merged with the user's. The user's settings take precedence.
Env chosen_env(const NodeFacts& node, const Settings& settings);

// Builds the variables in layers, each of which overrides those before it:
//   1. the site's settings, from the node's environment and nccl.conf
//   2. the GPU plugin's defaults, and what the fabric's env script sets
//   3. what the fabrics, the check, --cross-rail, --through-nics and the floor need
//   4. the user's variables
//   5. the logging that proves the transport
// Only its own plugin and script change a variable that a fabric fixes. Throws Error "env.fixed" if the user would.
RankEnv nccl_env(const PlanRequest& request, std::size_t node, const PlannedJob& planned);

// One finding for each override, with all the hosts that it applies to.
std::vector<Finding> report_overrides(const std::map<Override, std::vector<std::string>>& hosts_by_override);

}  // namespace fabricgate::plan
