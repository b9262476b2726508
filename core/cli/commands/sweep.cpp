#include "workflow/sweep/sweep.hpp"
#include "cli/commands.hpp"
#include "cli/launchers.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cli {
namespace {

// `sweep gdr` runs the network's check whatever the recipe lists, and keeps only the collective that was asked for.
void choose_gdr_check(plan::Request& request) {
  Collective collective = request.collectives.empty() ? Collective::all_reduce : request.collectives.front();
  if (!request.checks.empty()) collective = request.checks.front()->collective;
  request.checks = {check_for(default_nccl_check().fabric_class, Engine::nccl, collective)};
  plan::require_settings_used(request.settings, request.checks);
}

// The first --env gives the variable and the values to compare. Any other --env flags apply to every run.
SweepResult read_sweep(const Arguments& arguments, plan::Request& request) {
  if (!arguments.operands().empty()) {
    if (lower(arguments.operands().front()) != "gdr")
      refuse_option("env", "give `sweep gdr`, or `sweep --env NAME=a,b`");
    if (request.engine == Engine::host) refuse_option("engine", "GPUDirect needs the nccl engine");
    if (!arguments.has("check")) choose_gdr_check(request);
    return workflow::gdr_sweep();
  }
  const std::string setting = arguments.text("env").value_or("=");
  SweepResult sweep{.variable = setting.substr(0, setting.find('='))};
  for (const std::string& value : split(setting.substr(sweep.variable.size() + 1), ",")) {
    if (std::ranges::count(sweep.values, value, &SweepValue::value) != 0)
      refuse_option("env", value + " is given twice");
    sweep.values.push_back({value});
  }
  if (sweep.values.size() < 2) refuse_option("env", "give `sweep gdr`, or two values or more, as in --env NAME=a,b");
  if (request.checks.empty() && sweep.variable.starts_with("NCCL_"))
    request.checks = plan::checks_to_run(request, true);
  return sweep;
}

Reply perform_sweep(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  require_one_collective(arguments);
  plan::Request request = read_request(invocation, false);
  SweepResult sweep = read_sweep(arguments, request);
  sweep.repeats = arguments.count("repeats", 100).value_or(sweep.repeats);
  if (request.checks.size() > 1) refuse_option("check", "a sweep runs only one check, so name one");
  // Measure a single size, by default small enough that the run over sockets also finishes soon.
  Settings& settings = request.settings;
  settings.min_bytes = settings.max_bytes = arguments.size("max-bytes").value_or(std::uint64_t{1} << 30U);
  // The default hang timeout is short, so that one value that hangs does not use up the whole command's timeout.
  settings.hang_seconds = arguments.seconds("hang-timeout").value_or(60);
  const judge::Judge judge = installed_judge(invocation, request);
  constexpr double default_timeout_seconds = 2 * 3600;
  Document document =
      workflow::launch_sweep(read_session(arguments, request.recipe, default_timeout_seconds), request, judge, sweep);
  document.result.add(request.recipe.notes);
  return save_and_reply(invocation, std::move(document));
}

}  // namespace

CliCommand sweep_command() {
  std::vector<std::string> options = launcher_options();
  options.insert(options.end(),
                 {"fabric", "gpu-vendor", "recipe", "platforms", "check", "engine", "nics", "max-bytes", "iterations",
                  "ranks-per-node", "env", "timeout", "hang-timeout", "out", "collective", "cross-rail", "lanes"});
  return {
      .name = "sweep",
      .operands = "[gdr]",
      .summary = "Compare the GPUDirect levels, or the values of the first --env NAME=a,b",
      .example = "fabricgate sweep gdr --launcher slurm --num-nodes 2 --out gdr",
      .options = options,
      .own_options = {{"repeats", "N", "how many times to measure each value (default 3)"},
                      {"max-bytes", "SIZE", "the buffer size to measure (default 1G)"},
                      {"timeout", "TIME", "the time limit for the whole command (default 2h)"},
                      {"hang-timeout", "TIME", "stop a run if the ranks make no progress for this long (default 1m)"}},
      .saves_result = true,
      .perform = perform_sweep};
}

}  // namespace fabricgate::cli
