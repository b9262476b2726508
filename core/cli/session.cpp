#include "cli/session.hpp"

#include <csignal>

#include "base/error.hpp"
#include "cli/log.hpp"

namespace fabricgate::cli {

void end_with_error(Result& result, const Error& error) {
  result.add({{.id = error.id(), .message = error.what(), .remedy = error.remedy()}});
  result.verdict = Verdict::error;
}

Result with_agents(const Invocation& invocation, const plan::Request& request, double default_timeout_seconds,
                   const Work& work, const Preparation& preparation) {
  const auto deadline = from_now(invocation.arguments.seconds("timeout").value_or(default_timeout_seconds));
  const report::ProgressLine line;
  const ShowProgress progress = [&](const std::string& step) {
    if (!log_step(step)) line.show(step);
  };
  Loop loop;
  const std::unique_ptr<cluster::Launcher> launcher = make_launcher(invocation, loop, progress);
  if (preparation.tolerates_absence) launcher->tolerate_absence();
  workflow::Archive archive(invocation.arguments.text("out").value_or(""));
  cluster::Fleet* current = nullptr;
  bool interrupted = false;
  std::vector<Subscription> signals;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    signals.push_back(loop.on_signal(signal, [&] {
      interrupted = true;
      if (current != nullptr) current->interrupt();
    }));
  }

  Result result;
  result.add(find_unused_placement(invocation.arguments, request.recipe));
  for (const plan::Request& part : launcher->divide(request)) {
    if (preparation.approve && !preparation.approve(*launcher, part)) continue;
    std::exception_ptr failure;
    {
      cluster::Fleet fleet(loop);
      current = &fleet;
      if (interrupted) fleet.interrupt();
      try {
        workflow::RunContext context{fleet, launcher->is_local(), launcher->is_staged(), deadline, archive, progress};
        context.was_cancelled = [&] { return launcher->was_cancelled(); };
        if (!interrupted) context.launch_findings = launcher->start(part, fleet, deadline);
        context.instance_types = launcher->instance_types();
        work(part, context, result);
        result.add(context.launch_findings);
      } catch (...) {
        failure = std::current_exception();
      }
      current = nullptr;
    }
    progress("cleaning up");
    result.add(launcher->finish());
    if (failure) try {
        std::rethrow_exception(failure);
      } catch (const Error& error) {
        // What was measured or left behind before it must not be lost with it.
        if (result.checks.empty() && result.findings.empty()) throw;
        end_with_error(result, error);
        break;
      }
  }
  if (!archive.folder().empty()) result.evidence_folder = archive.folder();
  if (!archive.failure().empty())
    end_with_error(result, {"output.unwritable"_id, archive.failure(), "Make room, or choose another --out."});
  return result;
}

}  // namespace fabricgate::cli
