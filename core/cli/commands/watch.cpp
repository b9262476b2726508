#include "workflow/watch/watch.hpp"

#include <unistd.h>

#include <climits>
#include <csignal>

#include "base/files.hpp"
#include "base/utc.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::cli {
namespace {

// What a person following the log has been told: the verdict, and each fault without its changing figures.
std::set<std::string> gist_of(const Result& result) {
  std::set<std::string> gist{std::string(name_of(result.verdict))};
  for (const Finding& finding : result.findings) {
    if (finding.severity != Severity::info)
      gist.insert(finding.id + " " + finding.device.value_or("") + " " + std::string(name_of(finding.severity)));
  }
  return gist;
}

// After the first reading, an error is reported and the loop goes on: its cause may pass.
Document read_again(const plan::Request& request, const workflow::WatchOptions& options) try {
  return workflow::watch(request, options);
} catch (const Error& error) {
  Document document;
  workflow::end_with_error(document.result, error);
  return document;
}

// Text is printed only when something has changed. JSON is printed for every reading, on one line.
Reply keep_watching(Invocation invocation, const plan::Request& request, const workflow::WatchOptions& options,
                    double period_seconds) {
  const std::optional<int> count = invocation.arguments.count("count", INT_MAX);
  Loop loop;
  bool stopped = false;
  const std::array signals{loop.on_signal(SIGINT, [&] { stopped = true; }),
                           loop.on_signal(SIGTERM, [&] { stopped = true; })};
  std::set<std::string> told;
  Reply reply;
  for (std::int64_t readings = 1; !stopped; ++readings) {
    const auto next = from_now(period_seconds);
    invocation.began = Clock::now();
    invocation.provenance.started = utc_now();
    Document document = readings == 1 ? workflow::watch(request, options) : read_again(request, options);
    invocation.finalise(document);
    write_textfile(invocation, document);
    reply.verdict = document.result.verdict;
    std::set<std::string> gist = gist_of(document.result);
    std::string text;
    if (invocation.format == "json") {
      text = document_line(document);
    } else if (gist != told) {
      text = invocation.provenance.started + " " + render_afresh(invocation, std::move(document));
    }
    told = std::move(gist);
    if (!write_all(STDOUT_FILENO, text)) throw Error("output.unwritable"_id, "cannot write to standard output");
    if (readings == count) break;
    // A reading that took longer than the period still leaves a moment in which to notice a signal.
    loop.run_until([&] { return stopped; }, std::max(next, from_now(0.001)));
  }
  return reply;
}

Reply perform_watch(const Invocation& invocation) {
  constexpr double default_timeout_seconds = 40;
  const Arguments& arguments = invocation.arguments;
  if (!arguments.has("state")) refuse_option("state", "it is required, and names the file that keeps the last reading");
  const std::optional<double> period = arguments.seconds("every");
  if (!period && arguments.has("count")) refuse_option("count", "it needs --every");
  if (period && invocation.format != "text" && invocation.format != "json")
    refuse_option("format", "with --every it must be text or json; use --textfile for metrics");
  const plan::Request request = read_request(invocation, false);
  const workflow::WatchOptions options{
      .root = arguments.text("root"),
      .state = read_state_options(arguments),
      .timeout_seconds = arguments.seconds("timeout").value_or(default_timeout_seconds)};
  if (period) return keep_watching(invocation, request, options, *period);
  return reply_with(invocation, workflow::watch(request, options));
}

}  // namespace

CliCommand watch_command() {
  return {.name = "watch",
          .summary = "Compare this node's links with the last reading, without sending traffic",
          .example = "fabricgate watch --state /var/lib/fabricgate/watch.json --textfile fabricgate-watch.prom",
          .options = {"root", "fabric", "gpu-vendor", "recipe", "nics", "platforms", "line-rate", "state", "hold",
                      "textfile"},
          .own_options = {{"every", "TIME", "make a reading this often, until stopped"},
                          {"count", "N", "with --every: stop after this many readings"},
                          {"timeout", "TIME", "the time limit for one reading (default 40s); a tool gets half of it"}},
          .perform = perform_watch};
}

}  // namespace fabricgate::cli
