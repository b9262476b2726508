#include <csignal>
#include <set>

#include "base/host_list.hpp"
#include "base/install.hpp"
#include "cli/log.hpp"
#include "cli/options.hpp"
#include "launch/local.hpp"
#include "pipeline/gate.hpp"

namespace fabricgate {
namespace {

constexpr double default_timeout_seconds = 30 * 60;

std::vector<StagedNode> read_staged_nodes(const Arguments& arguments) {
  std::vector<StagedNode> nodes;
  std::set<std::string> seen;
  for (const std::string& entry : arguments.all("stage")) {
    const std::size_t equals = entry.find('=');
    for (const std::string& name : expand_hosts(entry.substr(0, equals))) {
      if (!seen.insert(name).second) Arguments::refuse("stage", name + " is named twice");
      nodes.push_back({name, equals == std::string::npos ? "" : entry.substr(equals + 1)});
    }
  }
  return nodes;
}

Result measure(const Invocation& invocation, const Request& request) {
  const Arguments& arguments = invocation.arguments;
  arguments.one_of("launcher", {"local"});
  const auto deadline = from_now(arguments.seconds("timeout").value_or(default_timeout_seconds));
  const std::vector<StagedNode> staged = read_staged_nodes(arguments);
  const Examiner examiner = installed_examiner(invocation);
  checks_to_run(request, true);
  Archive archive(arguments.text("out").value_or(""));

  Loop loop;
  std::vector<Subscription> signals;
  Fleet fleet(loop);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    signals.push_back(loop.on_signal(signal, [&] { fleet.interrupt(); }));
  launch_local(fleet, staged);
  const ProgressLine line;
  Venue venue{fleet, true, !staged.empty(), deadline, archive, [&](const std::string& step) {
                if (!log_step(step)) line.show(step);
              }};
  Result result = run_gate(request, examiner, venue);
  if (!archive.folder().empty()) result.evidence_folder = archive.folder();
  if (!archive.failure().empty()) {
    result.add(
        {{.id = "output.unwritable", .message = archive.failure(), .remedy = "Make room, or choose another --out."}});
    result.verdict = Verdict::error;
  }
  return result;
}

Reply perform(const Invocation& invocation) {
  const Request request = read_request(invocation);
  Result result = measure(invocation, request);
  result.add(request.recipe.notes);
  return conclude(invocation, std::move(result));
}

}  // namespace

CliCommand run_command() {
  return {
      .name = "run",
      .summary = "Detect the fabric, run an all-reduce through it, and give a verdict",
      .example = "fabricgate run --fabric roce --check nccl-all-reduce-bw-net --out results",
      .options = {"fabric", "recipe", "check", "min-busbw", "baseline", "engine", "launcher", "stage", "nics",
                  "min-bytes", "max-bytes", "iterations", "ranks-per-node", "env", "timeout", "hang-timeout", "out"},
      .saves_result = true,
      .perform = perform};
}

}  // namespace fabricgate
