#include "cli/hooks.hpp"

#include "fabricgate/text.hpp"

namespace fabricgate::cli {
namespace {

// Each budget is a little under the caller's own limit: Slurm's MessageTimeout of 10 s, the 60 s after which it kills a
// health check, and node-problem-detector's default timeout of 5 s.
const std::vector<Hook>& all_hooks() {
  static const std::vector<Hook> hooks{
      {.name = "slurm-prolog", .budget_seconds = 8, .judges_node = true, .knows_only_failure = true, .is_slurm = true},
      {.name = "slurm-health",
       .budget_seconds = 45,
       .judges_node = true,
       .knows_only_failure = true,
       .is_slurm = true,
       .runs_at_boot = true},
      {.name = "npd", .budget_seconds = 4, .judges_node = true, .runs_at_boot = true},
      {.name = "init", .budget_seconds = 60, .knows_only_failure = true}};
  return hooks;
}

}  // namespace

std::vector<std::string> hook_names() {
  std::vector<std::string> names;
  std::ranges::transform(all_hooks(), std::back_inserter(names), &Hook::name);
  return names;
}

Hook find_hook(const std::string& name) {
  const auto found = std::ranges::find(all_hooks(), lower(trim(name)), &Hook::name);
  return found == all_hooks().end() ? Hook{.budget_seconds = 60} : *found;
}

}  // namespace fabricgate::cli
