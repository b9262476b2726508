#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "workflow/analyze/fleet.hpp"

namespace fabricgate::cli {
namespace {

Document judge_logs(const Invocation& invocation, const plan::Request& request) {
  const workflow::Analysis analysis =
      workflow::analyze(invocation.arguments.operands(), request, installed_judge(invocation, request));
  Document document{.result = analysis.result(), .hang = analysis.hang};
  document.localization = workflow::compare_fleet(analysis, document.result);
  return document;
}

Reply perform_analyze(const Invocation& invocation) {
  const plan::Request request = read_request(invocation);
  Document document = judge_logs(invocation, request);
  document.result.add(request.recipe.notes);
  return save_and_reply(invocation, std::move(document));
}

}  // namespace

CliCommand analyze_command() {
  return {.name = "analyze",
          .operands = "PATH...",
          .summary = "Judge logs and hang dumps that you already have: files, folders, gzip, or - for standard input",
          .example = "fabricgate analyze --fabric roce --min-busbw 330 slurm-4711.out nccl-logs/",
          .options = {"fabric", "recipe", "check", "min-busbw", "baseline", "line-rate", "out"},
          .own_options = {{"ranks-per-node", "N", "the number of ranks, if a plugin's benchmark does not print it"},
                          {"env", "NAME=VALUE", "a variable that a plugin's benchmark was run with", true}},
          .saves_result = true,
          .perform = perform_analyze};
}

}  // namespace fabricgate::cli
