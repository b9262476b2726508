#include <filesystem>

#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "config/findings/catalogue.hpp"
#include "model/stored/stored.hpp"
#include "workflow/analyze/saved_runs.hpp"

namespace fabricgate::cli {
namespace {

namespace fs = std::filesystem;

std::string destination(const Arguments& arguments) {
  if (!arguments.has("out")) refuse_option("out", "it is required, and names the baseline file to write");
  fs::path path = *arguments.text("out");
  if (std::error_code error; fs::is_directory(path, error) || !path.has_filename()) path /= "baseline.json";
  // A mistyped --out must not overwrite a log.
  if (std::error_code error; fs::file_size(path, error) != 0 && !error) try {
      read_baseline(path);
    } catch (const Error&) {
      refuse_option(
          "out", path.string() + " exists and is not a baseline that this release can read, so it was not overwritten");
    }
  return path;
}

Reply capture(const Invocation& invocation) {
  const std::string path = destination(invocation.arguments);
  const plan::Request request = read_request(invocation);
  const workflow::Analysis analysis =
      workflow::analyze_saved(invocation.arguments.operands(), request, installed_judge(invocation, request));
  if (analysis.at_best != Verdict::pass) {
    const Finding& reason = *std::ranges::min_element(analysis.findings, {}, &Finding::severity);
    throw Error("baseline.refused"_id, reason.message, config::Remedies(invocation.registry).for_finding(reason));
  }
  std::vector<Finding> notes = request.recipe.notes;
  const Baseline baseline = judge::capture_baseline(analysis.runs, notes);
  if (fs::path(path).has_parent_path()) make_folder(fs::path(path).parent_path());
  replace_file(path, baseline_document(baseline));

  Result result;
  result.record(Verdict::pass);
  result.add(notes);
  for (const BaselineCheck& check : baseline.checks) {
    if (check.sizes.back().runs >= 3) continue;
    result.add({{.id = "baseline.few-runs"_id,
                 .severity = Severity::warning,
                 .message = check.name + " has fewer than three runs, so its spread is mostly a guess"}});
  }
  return reply_with(invocation, {.result = result, .baseline = CapturedBaseline{baseline, path}});
}

Reply compare(const Invocation& invocation) {
  plan::Request request = read_request(invocation);
  std::vector<std::string> paths = invocation.arguments.operands();
  if (!request.baseline) {
    request.baseline = read_baseline(paths.front());
    paths.erase(paths.begin());
  }
  if (paths.empty())
    throw Error("input.option"_id, "baseline compare needs a run to compare", "Give a result or a log.");
  const workflow::Analysis analysis = workflow::analyze_saved(paths, request, installed_judge(invocation, request));
  return save_and_reply(invocation, {.result = analysis.result()});
}

}  // namespace

CliCommand baseline_capture_command() {
  return {
      .name = "baseline capture",
      .operands = "RUN...",
      .summary = "Make a baseline from passing runs; each RUN is a result, an --out folder, a log or a folder of logs",
      .example = "fabricgate baseline capture --out gb300-roce.json run1/ run2/ run3/",
      .options = {"fabric", "recipe", "min-busbw"},
      .own_options = {{"out", "FILE", "where to write the baseline"}},
      .formats = {"text", "json"},
      .perform = capture};
}

CliCommand baseline_compare_command() {
  return {.name = "baseline compare",
          .operands = "BASELINE RUN...",
          .summary = "Find where runs are slower than a baseline, and what changed; a RUN may be from accept or doctor",
          .example = "fabricgate baseline compare gb300-roce.json today/",
          .options = {"fabric", "baseline", "out"},
          .saves_result = true,
          .perform = compare};
}

}  // namespace fabricgate::cli
