#include "workflow/accept/launch.hpp"

#include <cmath>

#include "base/files.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "model/stored/stored.hpp"
#include "report/formats.hpp"
#include "workflow/accept/decision.hpp"
#include "workflow/accept/preview.hpp"
#include "workflow/runner/earlier_runs.hpp"
#include "workflow/runner/result_folder.hpp"

namespace fabricgate::workflow::accept {
namespace {

bool has_constraint_test(const Check& check) {
  if (check.proves == Check::Proves::domain) return check.collective == Collective::all_reduce;
  return (check.proves == Check::Proves::network || check.proves == Check::Proves::provider) &&
         has(config::scale_collectives, check.collective);
}

// The stages choose their own checks. The recipe's checks say only which engine to use, and that there are cliques.
void replace_checks(plan::Request& request, Options& options) {
  for (const Check* check : plan::checks_to_run(request, plan::expects_gpus(request))) {
    if (check->engine == Engine::plugin) {
      throw Error("input.option"_id, check->name + " runs on one node, and accept needs groups of nodes",
                  "Use `fabricgate run`, which gives each node its own verdict.");
    }
    options.needs_cliques = options.needs_cliques || check->proves == Check::Proves::domain;
  }
  if (!request.checks.empty()) request.engine = std::ranges::min(request.checks, {}, &Check::engine)->engine;
  if (request.settings.lanes) request.engine = request.engine.value_or(Engine::host);
  request.checks.clear();
  std::erase_if(request.recipe.constraints, [&](const auto& constraint) {
    const Check* check = find_check(constraint.first);
    if (check != nullptr && has_constraint_test(*check) && check->engine == request.engine.value_or(check->engine))
      return false;
    request.recipe.notes.push_back(
        {.id = "recipe.not-used"_id,
         .severity = Severity::warning,
         .message = "the floor for " + constraint.first + " (" + constraint.second.origin +
                    ") is not used, because no stage runs that check",
         .remedy =
             "Give the stages their floors under fabricgate.accept.floors, or test that check with `fabricgate run`."});
    return true;
  });
}

// Writes the files of --out. A failure to write is reported only at the end, so that it does not stop the run.
class Publisher {
 public:
  Publisher(const AcceptCommand& command, const plan::Request& request, std::string out)
      : command_(command), request_(request), out_(std::move(out)) {}

  void save_round(Ledger ledger) {
    Document document = decide(std::move(ledger));
    complete(document);
    attempt([&] { save_document(out_, document); });
  }

  void publish(Document& document) {
    if (const std::optional<Baseline> baseline = close_attempt(document)) {
      attempt([&] {
        keep_earlier_copy(out_, "baseline.json");
        replace_file(out_ + "/baseline.json", baseline_document(*baseline));
        document.acceptance->baseline_file = out_ + "/baseline.json";
      });
      report_failure(document);
    }
    complete(document);
    attempt([&] {
      save_document(out_, document);
      // Rendering from the JSON guarantees that `report` gives the same page.
      replace_file(out_ + "/acceptance.html",
                   report::render_html(parse_document(document_text(document), "the result")));
    });
    report_failure(document);
  }

 private:
  void complete(Document& document) const {
    Acceptance& acceptance = *document.acceptance;
    document.result.add(request_.recipe.notes);
    command_.finalise(document);
    Attempt& current = acceptance.attempts.back();
    current.seconds = document.result.provenance ? document.result.provenance->seconds : 0;
    current.complete = acceptance.complete;
    current.decision = acceptance.decision;
    for (StageResult& stage : acceptance.stages) stage.seconds = std::round(stage.seconds * 1000) / 1000;
  }

  void attempt(const std::function<void()>& write) try {
    failure_.reset();
    write();
  } catch (const Error& error) {
    failure_ = error;
  }

  void report_failure(Document& document) {
    if (!failure_) return;
    Result failed;
    end_with_error(failed, *failure_);
    add_outside_result(failed, document);
  }

  const AcceptCommand& command_;
  const plan::Request& request_;
  std::string out_;
  std::optional<Error> failure_;
};

void name_cluster(const AcceptCommand& command, const cluster::Roster& roster, Acceptance& acceptance) {
  const std::optional<Earlier>& earlier = command.options.earlier;
  acceptance.cluster = command.cluster;
  if (acceptance.cluster.empty() && earlier) acceptance.cluster = earlier->acceptance().cluster;
  if (acceptance.cluster.empty()) acceptance.cluster = roster.cluster;
  if (acceptance.cluster.empty()) acceptance.cluster = fold_hosts(roster.nodes, 3);
}

// The launcher's choice of nodes is part of the test: a node that it could not use is not accepted.
void enlist_left_out(const std::vector<LeftOut>& left_out, Ledger& ledger) {
  for (const auto& [node, reason] : left_out) {
    ledger.enlist(node);
    if (ledger.is_rejected(node)) continue;
    ledger.mark({.node = node, .result = {.stage = std::string(name_of(Stage::inventory))}});
    ledger.suspect(Stage::inventory, {.node = node,
                                      .reason = "the node was left out: " + reason,
                                      .next_test = "Fix that, then retest with --from and this result."});
  }
}

}  // namespace

Document launch_acceptance(const Session& session, plan::Request request, const judge::Judge& judge,
                           AcceptCommand command) {
  Options& options = command.options;
  replace_checks(request, options);
  Ledger ledger = open_ledger(options.earlier);
  ledger.acceptance().criteria = criteria_of(request, options.soak_seconds);
  ledger.acceptance().flags = command.flags;
  if (options.earlier) require_same_criteria(*options.earlier, ledger.acceptance().criteria, options.soak_seconds);
  if (!options.soak_seconds) options.soak_seconds = ledger.checkpoint().retest.soak_seconds;
  options.by_domain = command.layout.kind == LayoutSource::Kind::cliques;
  options.layout =
      command.layout.kind == LayoutSource::Kind::none ? ledger.found().topology : layout_in_file(command.layout);

  Publisher publisher(command, request, session.out);
  options.save = [&](Ledger so_far) { publisher.save_round(std::move(so_far)); };
  std::optional<Document> plan;
  const auto approve = [&](cluster::Launcher& launcher, plan::Request& part) {
    const cluster::Roster roster = launcher.roster(part);
    if (options.earlier) require_same_nodes(*options.earlier, roster.nodes);
    if (auto layout = layout_from_scheduler(command.layout, launcher, roster)) options.layout = std::move(layout);
    name_cluster(command, roster, ledger.acceptance());
    const std::size_t count =
        roster.nodes.empty() ? static_cast<std::size_t>(command.node_count.value_or(0)) : roster.nodes.size();
    if (command.dry_run && count == 0) refuse_option("dry-run", "it needs --nodes or --num-nodes");
    // The preview finds mistakes in the layout before any agent starts.
    plan = preview_stages(part, roster.nodes, count, options, ledger);
    for (const std::string& node : roster.nodes) ledger.enlist(node);
    // The pods of this check get every fabric that the nodes have, so the cliques can be tested too.
    if (part.engine == Engine::nccl) part.checks = {&default_nccl_check()};
    return !command.dry_run;
  };
  std::optional<Finding> stop;
  Result errors;
  const auto run = [&](const plan::Request& part, RunContext& context, Result& so_far) {
    ledger.set_staged(context.staged);
    enlist_left_out(so_far.left_out, ledger);
    const int rounds_before = ledger.checkpoint().rounds;
    try {
      stop = run_stages(part, judge, context, options, ledger);
    } catch (const Error& error) {
      // Until a round has run, the result that --from read is worth more than this one.
      if (ledger.checkpoint().rounds == rounds_before) throw;
      end_with_error(errors, error);
    }
  };
  const Result launch = with_agents(
      session, request, run,
      {.tolerates_absence = true, .drops_stragglers = true, .tolerates_shortfalls = true, .approve = approve});
  if (command.dry_run) {
    plan->result.add(launch.findings);
    plan->result.add(request.recipe.notes);
    command.finalise(*plan);
    return std::move(*plan);
  }

  Document document = decide(std::move(ledger), stop);
  add_outside_result(errors, document);
  add_outside_result(launch, document);
  document.result.evidence_folder = launch.evidence_folder;
  document.result.left_out = launch.left_out;
  publisher.publish(document);
  return document;
}

}  // namespace fabricgate::workflow::accept
