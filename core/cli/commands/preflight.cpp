#include "workflow/preflight/preflight.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/install.hpp"
#include "base/process/time_limit.hpp"
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "cli/hooks.hpp"
#include "cli/launchers.hpp"
#include "cli/log.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "fabricgate/text.hpp"
#include "model/stored/redaction.hpp"
#include "report/description/description.hpp"
#include "report/text/text_report.hpp"
#include "workflow/preflight/drain.hpp"

namespace fabricgate::cli {
namespace {

void refuse_conflicts(const Arguments& arguments, const Hook& hook) {
  for (const char* option : {"through-nics", "stage"}) {
    if (arguments.has("root") && arguments.has(option)) refuse_option(option, "it cannot be given with --root");
  }
  if (arguments.has("drain") && !hook.is_slurm) refuse_option("drain", "it needs --as slurm-prolog or slurm-health");
  if (arguments.has("min-busbw") && !arguments.has("through-nics"))
    refuse_option("min-busbw", "it needs --through-nics");
}

TimeLimit::Ending out_of_time(const Invocation& invocation, const Hook& hook, double budget_seconds) {
  Document document{.result = {.provenance = invocation.provenance}};
  document.result.add(
      {{.id = "preflight.budget"_id,
        .severity = Severity::warning,
        .message = "the checks did not end within the budget of " + format_figure(budget_seconds) + " s",
        .remedy = "Run `fabricgate doctor` to see what is slow, or raise --budget."}});
  redact(document);
  TimeLimit::Ending ending{.output = render_afresh(invocation, document),
                           .exit_status = exit_status(hook.exit_as(Verdict::inconclusive)),
                           .target = invocation.arguments.text("textfile").value_or("")};
  if (std::error_code error; ending.target.empty() || std::filesystem::is_other(ending.target, error)) return ending;
  try {
    const std::string draft = ending.target + "." + random_hex(4) + ".partial";
    write_metrics(draft, document);
    ending.draft = draft;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): writing the real metrics reports this
  }
  return ending;
}

workflow::PreflightOptions read_preflight_options(const Arguments& arguments, const Hook& hook, double budget) {
  constexpr double boot_seconds = 180;
  workflow::PreflightOptions options{.root = arguments.text("root"),
                                     .state = read_state_options(arguments),
                                     .judges_node = hook.judges_node,
                                     .boot_seconds = hook.runs_at_boot ? boot_seconds : 0};
  options.state.lock_seconds = std::min(options.state.lock_seconds, budget / 10);
  return options;
}

Document check_within_budget(const Invocation& invocation, const Hook& hook, double budget,
                             const workflow::PreflightOptions& options) {
  const Arguments& arguments = invocation.arguments;
  const auto seconds_left = [&] {
    return budget - std::chrono::duration<double>(Clock::now() - invocation.began).count();
  };
  // A read of sysfs or of a shared file system can hang, and nothing else would end that.
  const TimeLimit limit(seconds_left(), out_of_time(invocation, hook, budget));
  const plan::Request request = read_request(invocation, false);
  // The rest of the budget is for stopping the agent and the ranks.
  const workflow::Session session{.make_launcher = read_session(arguments, request.recipe, 0).make_launcher,
                                  .timeout_seconds = 0.9 * seconds_left(),
                                  .progress = log_step};
  Document document =
      workflow::preflight(session, request, [&] { return installed_judge(invocation, request); }, options);
  document.result.add(request.recipe.notes);
  return document;
}

Reply perform_preflight(const Invocation& invocation) {
  const Hook hook = find_hook(invocation.arguments.one_of("as", hook_names()).value_or(""));
  refuse_conflicts(invocation.arguments, hook);
  const double budget = invocation.arguments.seconds("budget").value_or(hook.budget_seconds);
  const workflow::PreflightOptions options = read_preflight_options(invocation.arguments, hook, budget);
  Document document = check_within_budget(invocation, hook, budget, options);
  const bool failed = document.result.verdict == Verdict::fail;
  if (failed && invocation.arguments.has("drain")) {
    const Finding outcome = workflow::drain_this_node(report::printable(report::preflight_headline(document)));
    if (outcome.severity != Severity::info) {
      write_all(STDERR_FILENO, report::printable(outcome.message) + "\n");
      workflow::keep_errors_pending(options.state);
    }
    document.result.add({outcome});
  }
  Reply reply = reply_with(invocation, std::move(document));
  // A metrics file that cannot be written must not hide a fault from the hook.
  if (failed && !hook.name.empty()) reply.verdict = Verdict::fail;
  return reply;
}

}  // namespace

CliCommand preflight_command() {
  return {
      .name = "preflight",
      .summary = "Check this node before a job, within a time budget, and give the verdict in one line",
      .example = "fabricgate preflight --as slurm-prolog --drain --state /var/lib/fabricgate/slurm.json",
      .options = {"root", "stage", "fabric", "gpu-vendor", "recipe", "profile", "engine", "nics", "env", "platforms",
                  "line-rate", "state", "hold", "textfile"},
      .own_options = {{"as", "HOOK", "use the exit rules of a hook: " + join(hook_names())},
                      {"budget", "TIME",
                       "the time limit (default 8s for slurm-prolog, 45s for slurm-health, 4s for npd, else 1m)"},
                      {"through-nics", "",
                       "also run a short all-reduce through the node's own NICs, if its GPUs are idle"},
                      {"min-busbw", "GB/s", "the lowest busbw of that all-reduce that passes"},
                      {"drain", "", "slurm-prolog, slurm-health: drain a faulty node, with the line as the reason"}},
      .serves_hooks = true,
      .perform = perform_preflight};
}

}  // namespace fabricgate::cli
