#include "cli/options.hpp"
#include "cli/session.hpp"

namespace fabricgate {

Result perform_run(const Invocation& invocation) {
  constexpr double default_timeout_seconds = 30 * 60;
  const Request request = read_request(invocation);
  checks_to_run(request, true);
  const std::vector<Finding> unused = find_unused_choice(request);
  const Examiner examiner = installed_examiner(invocation);
  Result result =
      with_agents(invocation, request, default_timeout_seconds,
                  [&](const Request& part, Venue& venue, Result& so_far) { run_gate(part, examiner, venue, so_far); });
  result.add(unused);
  result.add(request.recipe.notes);
  return result;
}

CliCommand run_command() {
  std::vector<std::string> options = launcher_options();
  options.insert(options.end(), {"fabric", "recipe", "check", "min-busbw", "baseline", "engine", "nics", "min-bytes",
                                 "max-bytes", "iterations", "ranks-per-node", "env", "timeout", "hang-timeout", "out"});
  return {.name = "run",
          .summary = "Detect the fabric, run an all-reduce through it, and give a verdict",
          .example = "fabricgate run --launcher slurm --nodes 'gpu[01-04]' --fabric roce --out results",
          .options = options,
          .saves_result = true,
          .perform = [](const Invocation& invocation) { return conclude(invocation, perform_run(invocation)); }};
}

}  // namespace fabricgate
