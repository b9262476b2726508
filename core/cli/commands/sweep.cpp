#include "report/text/sweep.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/options.hpp"
#include "cli/session.hpp"
#include "fabricgate/text.hpp"
#include "report/formats.hpp"
#include "workflow/sweep/sweep.hpp"

namespace fabricgate::cli {
namespace {

// The first --env is the one that is swept. Any others hold for every run.
SweepResult read_sweep(const Arguments& arguments, plan::Request& request) {
  if (!arguments.operands().empty()) {
    if (lower(arguments.operands().front()) != "gdr")
      Arguments::refuse("env", "give `sweep gdr`, or `sweep --env NAME=a,b`");
    if (request.engine == Engine::host) Arguments::refuse("engine", "GPUDirect needs the nccl engine");
    if (!arguments.has("check")) request.checks = {check_for(default_nccl_check().fabric_class, Engine::nccl)};
    return workflow::gdr_sweep();
  }
  const std::string setting = arguments.text("env").value_or("=");
  SweepResult sweep{.variable = setting.substr(0, setting.find('='))};
  for (const std::string& value : split(setting.substr(sweep.variable.size() + 1), ",")) {
    if (std::ranges::count(sweep.values, value, &SweepValue::value) != 0)
      Arguments::refuse("env", value + " is given twice");
    sweep.values.push_back({value});
  }
  if (sweep.values.size() < 2)
    Arguments::refuse("env", "give `sweep gdr`, or two values or more, as in --env NAME=a,b");
  if (request.checks.empty() && sweep.variable.starts_with("NCCL_"))
    request.checks = plan::checks_to_run(request, true);
  return sweep;
}

Reply perform_sweep(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  plan::Request request = read_request(invocation, false);
  SweepResult sweep = read_sweep(arguments, request);
  sweep.repeats = arguments.count("repeats", 100).value_or(sweep.repeats);
  if (request.checks.size() > 1) Arguments::refuse("check", "a sweep is of one check; name it");
  plan::checks_to_run(request, true);
  // One size, which a socket baseline also finishes in reasonable time; and a hang must not use up the whole timeout.
  Settings& settings = request.settings;
  settings.min_bytes = settings.max_bytes = arguments.size("max-bytes").value_or(std::uint64_t{1} << 30U);
  settings.hang_seconds = arguments.seconds("hang-timeout").value_or(60);
  const judge::Judge judge = installed_judge(invocation, request);
  Result result = with_agents(invocation, request, 2 * 3600,
                              [&](const plan::Request& part, workflow::RunContext& context, Result& so_far) {
                                workflow::run_sweep(part, judge, context, sweep, so_far);
                              });
  invocation.sign(result);
  result.verdict = std::max(result.verdict, workflow::conclude_sweep(sweep));
  try {
    if (const auto out = arguments.text("out")) {
      const std::string json = report::json_sweep(result, sweep);
      replace_file(*out + "/sweep.csv", report::render_csv(parse_document(json, "the result")));
      replace_file(*out + "/result.json", json);
    }
  } catch (const Error& error) {
    // The measurements are still worth printing.
    end_with_error(result, error);
  }
  return {invocation.json ? report::json_sweep(result, sweep) : report::text_sweep(result, sweep, invocation.palette),
          result.verdict};
}

}  // namespace

CliCommand sweep_command() {
  std::vector<std::string> options = launcher_options();
  options.insert(options.end(), {"fabric", "recipe", "platforms", "check", "engine", "nics", "max-bytes", "iterations",
                                 "ranks-per-node", "env", "timeout", "hang-timeout", "out"});
  return {.name = "sweep",
          .operands = "[gdr]",
          .summary = "Compare the GPUDirect levels, or the values of the first --env NAME=a,b",
          .example = "fabricgate sweep gdr --launcher slurm --num-nodes 2 --out gdr",
          .options = options,
          .own_options = {{"repeats", "N", "rounds of all the values (3)"},
                          {"max-bytes", "SIZE", "the one size (1G)"},
                          {"timeout", "TIME", "for the whole command (2h)"},
                          {"hang-timeout", "TIME", "how long ranks may make no progress (1m)"}},
          .saves_result = true,
          .perform = perform_sweep};
}

}  // namespace fabricgate::cli
