#include "workflow/doctor/doctor.hpp"
#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/launchers.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "node/facts/capture.hpp"

namespace fabricgate::cli {
namespace {

Reply perform_doctor(const Invocation& invocation) {
  constexpr double default_timeout_seconds = 15 * 60;
  const Arguments& arguments = invocation.arguments;
  const plan::Request request = read_request(invocation, false);
  for (const std::string& option : launcher_options()) {
    if (arguments.has("root") && arguments.has(option)) refuse_option(option, "it cannot be given with --root");
  }
  const workflow::DoctorOptions options{
      .root = arguments.text("root"),
      .capture_file = arguments.text("capture"),
      .save_capture = [&](const NodeFacts& facts, const std::vector<PortCounters>& counters) {
        replace_file(*arguments.text("capture"), node::capture_text(facts, counters));
      }};
  Document document =
      workflow::doctor(read_session(arguments, request.recipe, default_timeout_seconds), request, options);
  document.result.add(request.recipe.notes);
  return save_and_reply(invocation, std::move(document));
}

}  // namespace

CliCommand doctor_command() {
  std::vector<std::string> options = launcher_options();
  options.insert(options.end(), {"root", "fabric", "gpu-vendor", "recipe", "profile", "engine", "nics",
                                 "ranks-per-node", "env", "timeout", "platforms", "line-rate", "out", "textfile"});
  return {.name = "doctor",
          .summary = "Check that nodes are ready for a job, and say what to repair",
          .example = "fabricgate doctor --launcher slurm --nodes 'gpu[01-04]'",
          .options = options,
          .own_options = {{"capture", "FILE", "save the node's facts for a bug report; --root reads them"},
                          {"timeout", "TIME", "the time limit for the whole command (default 15m)"}},
          .saves_result = true,
          .perform = perform_doctor};
}

}  // namespace fabricgate::cli
