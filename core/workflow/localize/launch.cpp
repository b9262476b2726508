#include "workflow/localize/launch.hpp"

#include <unistd.h>

#include "fabricgate/text.hpp"
#include "workflow/runner/result_folder.hpp"

namespace fabricgate::workflow {
namespace {

void read_switch_layout(const LayoutSource& source, cluster::Launcher& launcher, const cluster::Roster& roster,
                        SearchOptions& options) {
  using Kind = LayoutSource::Kind;
  options.by_domain = source.kind == Kind::cliques;
  if (auto layout = layout_from_scheduler(source, launcher, roster)) options.layout = std::move(layout);
  if (source.kind == Kind::none && options.input.earlier) options.layout = options.input.earlier->topology;
}

// Previewing the first round finds mistakes in the node list and the layout before any agent starts.
Conclusion check_search_plan(const plan::Request& part, const cluster::Roster& roster, const SearchCommand& command) {
  if (roster.nodes.empty() && command.dry_run)
    refuse_option("dry-run", "the scheduler has not chosen the nodes yet, so name them with --nodes");
  Conclusion plan = preview(part, roster.nodes, command.options);
  if (!roster.nodes.empty() && plan.localization.undecided.size() < 2) {
    throw Error("input.nodes"_id,
                "localize compares nodes, and has only " + counted(plan.localization.undecided.size(), "node"),
                "Give three or more nodes with --launcher and --nodes. For one node, use `fabricgate run`.");
  }
  return plan;
}

// Null if this search is no retest.
std::optional<std::set<std::string>> suspects_to_retest(const SearchOptions& options) {
  if (!options.input.earlier) return std::nullopt;
  std::set<std::string> suspects = suspects_in(*options.input.earlier);
  std::erase_if(suspects, [&](const std::string& node) { return !options.only.contains(node); });
  return suspects;
}

class SearchSaver {
 public:
  SearchSaver(const SearchCommand& command, const Drainer& drainer, std::string out)
      : command_(command), drainer_(drainer), out_(std::move(out)) {}

  // Returns the document, with its provenance added. A failure to write is reported only at the end, so that it does
  // not stop the search.
  Document save(const Conclusion& conclusion) {
    Document document{.result = conclusion.result, .localization = conclusion.localization};
    document.localization->expected_by = command_.expected_by;
    drainer_.record(*document.localization);
    withhold_nodes_with_errors(document.result, *document.localization);
    command_.finalise(document);
    // A result that is there before the search has begun is the one that --from read. Keep it for the next attempt.
    const bool began = !conclusion.result.checks.empty();
    if (out_.empty() || (!began && access((out_ + "/result.json").c_str(), F_OK) == 0)) return document;
    try {
      save_document(out_, document);
      failure_.reset();
    } catch (const Error& error) {
      failure_ = error;
    }
    return document;
  }

  const std::optional<Error>& failure() const { return failure_; }

 private:
  const SearchCommand& command_;
  const Drainer& drainer_;
  std::string out_;
  std::optional<Error> failure_;
};

}  // namespace

Document launch_search(const Session& session, const plan::Request& request, const judge::Judge& judge,
                       SearchCommand command) {
  command.options.layout = layout_in_file(command.layout);
  Drainer drainer(command.drain, suspects_to_retest(command.options), command.options.announce);
  SearchSaver saver(command, drainer, session.out);
  Conclusion conclusion;
  command.options.save = [&](const Conclusion& so_far) { saver.save(conclusion = so_far); };
  const auto approve = [&](cluster::Launcher& launcher, const plan::Request& part) {
    const cluster::Roster roster = launcher.roster(part);
    read_switch_layout(command.layout, launcher, roster, command.options);
    const Conclusion plan = check_search_plan(part, roster, command);
    if (command.dry_run) conclusion = plan;
    return !command.dry_run;
  };
  const auto search = [&](const plan::Request& part, RunContext& context, Result&) {
    try {
      conclusion = localize(part, judge, context, command.options);
    } catch (const Error& error) {
      if (conclusion.result.checks.empty()) throw;
      end_with_error(conclusion.result, error);
    }
  };
  const LaunchOptions launch_options{
      .tolerates_absence = true,
      .drops_stragglers = true,
      .approve = approve,
      .prepare = [&](cluster::Launcher& launcher) { drainer.prepare(launcher, request); },
      .conclude = [&](const Result& so_far) { drainer.act(so_far, conclusion.result, conclusion.localization); }};
  const Result launch = with_agents(session, request, search, launch_options);

  Result& result = conclusion.result;
  if (launch.decided) result.record(launch.verdict);
  result.evidence_folder = launch.evidence_folder;
  result.left_out = launch.left_out;
  result.add(launch.findings);
  result.add(plan::find_unused_choice(request));
  Document document = saver.save(conclusion);
  if (saver.failure()) end_with_error(document.result, *saver.failure());
  if (command.dry_run) {
    document.result.add({{.id = "localize.unfinished"_id,
                          .severity = Severity::info,
                          .message = "this is only the plan; no node was tested",
                          .remedy = "Run it without --dry-run."}});
  }
  return document;
}

}  // namespace fabricgate::workflow
