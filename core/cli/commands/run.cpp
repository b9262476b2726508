#include "cli/commands/run.hpp"
#include "cli/commands.hpp"
#include "cli/launchers.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "fabricgate/text.hpp"
#include "workflow/run/run.hpp"

namespace fabricgate::cli {

Result perform_run(const Invocation& invocation, const plan::Request& request) {
  constexpr double default_timeout_seconds = 30 * 60;
  const judge::Judge judge = installed_judge(invocation, request);
  const auto mode = invocation.arguments.has("dry-run") ? workflow::RunMode::plan_only : workflow::RunMode::measure;
  return workflow::run(read_session(invocation.arguments, request.recipe, default_timeout_seconds), request, judge,
                       mode);
}

namespace {

// Handles --dry-run. A valid plan exits 0, though its verdict is inconclusive. The plan is not saved, so that it never
// replaces a real result.
Reply show_plan(Invocation invocation) {
  invocation.arguments = invocation.arguments.without("out");
  const Result result = perform_run(invocation, read_request(invocation));
  Reply reply = reply_with(invocation, {.result = result});
  if (workflow::is_runnable_plan(result)) reply.verdict = Verdict::pass;
  return reply;
}

Reply run_or_plan(const Invocation& invocation) {
  if (invocation.arguments.has("dry-run")) return show_plan(invocation);
  return save_and_reply(invocation, {.result = perform_run(invocation, read_request(invocation))});
}

}  // namespace

CliCommand run_command() {
  std::vector<std::string> options = launcher_options();
  options.insert(options.end(),
                 {"fabric",       "gpu-vendor", "recipe",    "check",      "min-busbw",      "baseline", "engine",
                  "nics",         "min-bytes",  "max-bytes", "iterations", "ranks-per-node", "env",      "timeout",
                  "hang-timeout", "out",        "platforms", "line-rate",  "cross-rail",     "lanes",    "textfile"});
  return {.name = "run",
          .summary = "Detect the fabric, run a collective through it, and give a verdict",
          .example = "fabricgate run --launcher slurm --nodes 'gpu[01-04]' --fabric roce --out results",
          .options = options,
          .own_options = {{"dry-run", "", "gather the facts and show the plan, but measure nothing"},
                          {"through-nics", "", "test one node alone, with its ranks sending through its own NICs"},
                          {"collective", "LIST",
                           "one or more of " + join(runnable_collectives()) + " (default all_reduce)", true}},
          .saves_result = true,
          .perform = run_or_plan};
}

}  // namespace fabricgate::cli
