#include "base/finding_id.hpp"
#include "cli/options.hpp"
#include "cli/session.hpp"

namespace fabricgate::cli {

Result perform_run(const Invocation& invocation) {
  constexpr double default_timeout_seconds = 30 * 60;
  const plan::Request request = read_request(invocation);
  plan::checks_to_run(request, true);
  const std::vector<Finding> unused = plan::find_unused_choice(request);
  const judge::Judge judge = installed_judge(invocation, request);
  const auto gate = invocation.arguments.has("dry-run") ? workflow::plan_gate : workflow::run_gate;
  Result result = with_agents(invocation, request, default_timeout_seconds,
                              [&](const plan::Request& part, workflow::RunContext& context, Result& so_far) {
                                gate(part, judge, context, so_far);
                              });
  result.add(unused);
  result.add(request.recipe.notes);
  return result;
}

namespace {

// A plan that holds together exits 0, but shows nothing of the fabric. It never takes a saved result's place.
Reply show_plan(Invocation invocation) {
  invocation.arguments = invocation.arguments.without("out");
  Result result = perform_run(invocation);
  result.dry_run = true;
  const bool whole = std::ranges::all_of(
      result.checks, [](const CheckResult& check) { return check.gated_bytes || check.engine == Engine::plugin; });
  result.add({{.id = "run.plan-only"_id,
               .severity = Severity::info,
               .message = "this is only the plan; nothing was measured"}});
  Reply reply = conclude(invocation, std::move(result));
  if (whole && reply.verdict == Verdict::inconclusive) reply.verdict = Verdict::pass;
  return reply;
}

Reply run_or_plan(const Invocation& invocation) {
  return invocation.arguments.has("dry-run") ? show_plan(invocation) : conclude(invocation, perform_run(invocation));
}

}  // namespace

CliCommand run_command() {
  std::vector<std::string> options = launcher_options();
  options.insert(options.end(),
                 {"fabric", "recipe", "check", "min-busbw", "baseline", "engine", "nics", "min-bytes", "max-bytes",
                  "iterations", "ranks-per-node", "env", "timeout", "hang-timeout", "out", "platforms", "line-rate"});
  return {.name = "run",
          .summary = "Detect the fabric, run an all-reduce through it, and give a verdict",
          .example = "fabricgate run --launcher slurm --nodes 'gpu[01-04]' --fabric roce --out results",
          .options = options,
          .own_options = {{"dry-run", "", "gather the facts and show the plan, but measure nothing"}},
          .saves_result = true,
          .perform = run_or_plan};
}

}  // namespace fabricgate::cli
