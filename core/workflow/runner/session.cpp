#include "workflow/runner/session.hpp"

#include <csignal>

#include "base/host_list.hpp"
#include "config/findings/catalogue.hpp"

namespace fabricgate::workflow {
namespace {

// Several checks may leave out the same node.
void add_left_out(const std::vector<LeftOut>& nodes, Result& result) {
  for (const LeftOut& node : nodes) {
    if (std::ranges::count(result.left_out, node.name, &LeftOut::name) == 0) result.left_out.push_back(node);
  }
}

Finding strict_failure(const std::vector<LeftOut>& left_out) {
  std::vector<std::string> names(left_out.size());
  std::ranges::transform(left_out, names.begin(), &LeftOut::name);
  return {.id = "run.strict"_id,
          .message = "--strict requires every node to be tested, but " + fold_hosts(names, 64) +
                     (names.size() == 1 ? " was" : " were") + " left out"};
}

}  // namespace

void end_with_error(Result& result, const Error& error) {
  result.add({{.id = error.id(), .message = error.what(), .remedy = error.remedy()}});
  result.record(Verdict::error);
}

Result with_agents(const Session& session, const plan::Request& request, const Work& work,
                   const LaunchOptions& options) {
  const auto deadline = from_now(session.timeout_seconds);
  Loop loop;
  const std::unique_ptr<cluster::Launcher> launcher = session.make_launcher(loop);
  if (options.tolerates_absence) launcher->tolerate_absence();
  if (options.drops_stragglers) launcher->drop_stragglers();
  if (options.tolerates_shortfalls) launcher->tolerate_shortfalls();
  if (options.prepare) options.prepare(*launcher);
  Archive archive(session.out);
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
  result.add(session.warnings);
  for (plan::Request& part : launcher->divide(request)) {
    if (options.approve && !options.approve(*launcher, part)) continue;
    std::exception_ptr failure;
    {
      cluster::Fleet fleet(loop);
      current = &fleet;
      if (interrupted) fleet.interrupt();
      try {
        RunContext context{
            .fleet = fleet,
            .one_machine = launcher->is_local(),
            .staged = launcher->is_staged(),
            .deadline = deadline,
            .archive = archive,
            .progress = session.progress,
            .was_cancelled = [&] { return launcher->was_cancelled(); },
            .confirm_devices = [&](const std::vector<NodeFacts>& nodes) { launcher->confirm_devices(part, nodes); }};
        if (!interrupted) context.launch_findings = launcher->start(part, fleet, deadline);
        add_left_out(launcher->left_out(), result);
        context.instance_types = launcher->instance_types();
        work(part, context, result);
        result.add(context.launch_findings);
        config::replace_remedies(context.gpu_remedies, result.findings);
      } catch (...) {
        failure = std::current_exception();
      }
      current = nullptr;
    }
    session.progress("cleaning up");
    result.add(launcher->finish());
    if (failure) try {
        result.add(launcher->release());
        std::rethrow_exception(failure);
      } catch (const Error& error) {
        // Keep what was already measured, and any finding about objects that could not be removed.
        if (result.checks.empty() && result.findings.empty()) throw;
        end_with_error(result, error);
        break;
      }
  }
  launcher->review(result);
  if (session.strict && !result.left_out.empty()) result.add({strict_failure(result.left_out)});
  if (!archive.folder().empty()) result.evidence_folder = archive.folder();
  if (!archive.failure().empty())
    end_with_error(result,
                   {"output.unwritable"_id, archive.failure(), "Free some disk space, or choose another --out."});
  if (options.conclude) options.conclude(result);
  result.add(launcher->release());
  return result;
}

}  // namespace fabricgate::workflow
