#include "workflow/accept/launch.hpp"

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "model/fabric_rules.hpp"
#include "workflow/accept/decision.hpp"
#include "workflow/accept/preview.hpp"
#include "workflow/accept/publisher.hpp"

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

// Its jobs run side by side, so they cannot use such a feature. Without it, the cluster must not be accepted.
void refuse_required_features(const plan::Request& request) {
  for (const config::Plugin& plugin : request.registry.plugins) {
    for (const FabricFeature& feature : plugin.description().features) {
      if (!is_required(feature, request.choices.parameters)) continue;
      throw Error("input.recipe"_id, "the recipe requires " + feature.name + ", which accept does not check",
                  "Accept the cluster without the parameter `" + feature.parameter +
                      "`, then give this recipe to `fabricgate run`.");
    }
  }
}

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
    ledger.suspect(Stage::inventory, doubt_until_fixed(node, "the node was left out: " + reason));
  }
}

// The nodes that must be tested although they may be out of service. Null without --from.
std::optional<std::set<std::string>> suspects_to_retest(const std::optional<Earlier>& earlier, const Ledger& ledger) {
  if (!earlier) return std::nullopt;
  std::set<std::string> suspects = suspects_in(*earlier->document.localization);
  std::erase_if(suspects, [&](const std::string& node) { return ledger.is_rejected(node); });
  return suspects;
}

class Launch {
 public:
  Launch(const Session& session, const plan::Request& request, const judge::Judge& judge, AcceptCommand& command,
         Ledger ledger)
      : session_(session),
        request_(request),
        judge_(judge),
        command_(command),
        options_(command.options),
        ledger_(std::move(ledger)),
        drainer_(command.drain, suspects_to_retest(options_.earlier, ledger_), options_.announce),
        publisher_(command, request, drainer_, session.out) {
    options_.save = [this](Ledger so_far) { publisher_.save_round(std::move(so_far)); };
  }

  Document run() {
    const Result launch =
        with_agents(session_, request_, std::bind_front(&Launch::test, this),
                    {.tolerates_absence = true,
                     .drops_stragglers = true,
                     .tolerates_shortfalls = true,
                     .approve = std::bind_front(&Launch::approve, this),
                     .prepare = [this](cluster::Launcher& launcher) { drainer_.prepare(launcher, request_); },
                     .conclude = std::bind_front(&Launch::conclude, this)});
    if (refusal_) {
      for (const Finding& finding : launch.findings) options_.announce(finding.message);
      std::rethrow_exception(refusal_);
    }
    add_outside_result(launch, document_);
    if (command_.dry_run) {
      document_.result.add(request_.recipe.notes);
      command_.finalise(document_);
    } else {
      document_.result.evidence_folder = launch.evidence_folder;
      document_.result.left_out = launch.left_out;
      publisher_.publish(document_);
    }
    return std::move(document_);
  }

 private:
  bool approve(cluster::Launcher& launcher, plan::Request& part) {
    const cluster::Roster roster = launcher.roster(part);
    if (options_.earlier) require_same_nodes(*options_.earlier, roster.nodes);
    if (auto layout = layout_from_scheduler(command_.layout, launcher, roster)) options_.layout = std::move(layout);
    name_cluster(command_, roster, ledger_.acceptance());
    const std::size_t count =
        roster.nodes.empty() ? static_cast<std::size_t>(command_.node_count.value_or(0)) : roster.nodes.size();
    if (command_.dry_run && count == 0) refuse_option("dry-run", "it needs --nodes or --num-nodes");
    // The preview finds mistakes in the layout before any agent starts.
    document_ = preview_stages(part, roster.nodes, count, options_, ledger_);
    for (const std::string& node : roster.nodes) ledger_.enlist(node);
    // The pods of this check get every fabric that the nodes have, so the cliques can be tested too.
    if (part.engine == Engine::nccl) part.checks = {&default_nccl_check()};
    return !command_.dry_run;
  }

  void test(const plan::Request& part, RunContext& context, const Result& launch) {
    ledger_.set_staged(context.staged);
    enlist_left_out(launch.left_out, ledger_);
    const int rounds_before = ledger_.checkpoint().rounds;
    try {
      stop_ = run_stages(part, judge_, context, options_, ledger_);
    } catch (const Error& error) {
      // Until a round has run, the result that --from read is worth more than this one.
      if (ledger_.checkpoint().rounds == rounds_before) refusal_ = std::current_exception();
      end_with_error(errors_, error);
    }
  }

  void conclude(const Result& launch) {
    if (command_.dry_run || refusal_) return;
    document_ = decide(std::move(ledger_), stop_);
    add_outside_result(errors_, document_);
    drainer_.act(launch, document_.result, *document_.localization);
  }

  const Session& session_;
  const plan::Request& request_;
  const judge::Judge& judge_;
  const AcceptCommand& command_;
  Options& options_;
  Ledger ledger_;
  Drainer drainer_;
  Publisher publisher_;
  std::optional<Finding> stop_;
  Result errors_;
  std::exception_ptr refusal_;
  Document document_;
};

}  // namespace

Document launch_acceptance(const Session& session, plan::Request request, const judge::Judge& judge,
                           AcceptCommand command) {
  refuse_required_features(request);
  Options& options = command.options;
  replace_checks(request, options);
  Ledger ledger = open_ledger(options.earlier);
  Acceptance& acceptance = ledger.acceptance();
  acceptance.criteria = criteria_of(request, command.flags, command.stated_soak_seconds);
  acceptance.flags = command.flags;
  if (options.earlier) require_same_criteria(*options.earlier, acceptance.criteria, command.stated_soak_seconds);
  if (acceptance.retest.soak_seconds) acceptance.retest.soak_seconds = options.soak_seconds;
  options.by_domain = command.layout.kind == LayoutSource::Kind::cliques;
  options.layout =
      command.layout.kind == LayoutSource::Kind::none ? ledger.found().topology : layout_in_file(command.layout);
  return Launch(session, request, judge, command, std::move(ledger)).run();
}

}  // namespace fabricgate::workflow::accept
