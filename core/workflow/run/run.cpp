#include "workflow/run/run.hpp"

#include <numeric>
#include <set>

#include <fmt/format.h>

#include "base/units.hpp"
#include "cluster/fleet/causes.hpp"
#include "fabricgate/text.hpp"
#include "plan/fallback.hpp"
#include "plan/readiness.hpp"
#include "plan/requirements.hpp"
#include "plan/software.hpp"
#include "workflow/run/node_changes.hpp"
#include "workflow/runner/aliases.hpp"
#include "workflow/runner/job_nodes.hpp"
#include "workflow/runner/plugin_benchmark.hpp"
#include "workflow/runner/runner.hpp"
#include "workflow/runner/survey.hpp"

namespace fabricgate::workflow {
namespace {

// A fabric that the user named must have carried traffic, even if the check could pass without it.
void require_used(const Selection& companion, Judgement& judgement) {
  const std::string& observed = judgement.check.transport.observed;
  if (!companion.named() || judgement.check.rows.empty() || observed == companion.plugin->name() || observed == "mixed")
    return;
  judgement.findings.push_back({.id = "transport.mismatch"_id,
                                .message = companion.choice.origin + " asks for " + companion.plugin->name() +
                                           ", but the transport was " + observed,
                                .remedy = "Use --check to run that fabric's own check, which forces NCCL to use it."});
}

// A fault in a node's set-up often causes the errors of the run, so it is listed before them.
void add_causes_first(std::vector<Finding> unready, Judgement& judgement) {
  const auto others = std::ranges::stable_partition(
      unready, [](const Finding& finding) { return finding.severity == Severity::error; });
  judgement.findings.insert(judgement.findings.begin(), unready.begin(), others.begin());
  judgement.findings.insert(judgement.findings.end(), others.begin(), others.end());
}

// Adds the findings from before the trial ran: those in `before`, which were made for all the nodes, and the readiness
// findings for the nodes of this trial.
void add_preconditions(const std::vector<Finding>& before, TrialRun& trial) {
  Judgement& judgement = trial.judgement;
  describe_origins(trial, judgement.check);
  judgement.check.matrices = matrices_of(trial);
  add_causes_first(find_unready(trial), judgement);
  judgement.add(trial.planned.overrides);
  for (const Selection& companion : trial.setup->companions) require_used(companion, judgement);
  const auto is_on_other_node = [&](const Finding& finding) {
    return finding.node && std::ranges::count(judgement.check.nodes, *finding.node, &NodeResult::name) == 0;
  };
  std::ranges::remove_copy_if(before, std::inserter(judgement.findings, judgement.findings.begin()), is_on_other_node);
  if (std::ranges::count(judgement.findings, plan::unchecked_id, &Finding::id) != 0) judgement.lacks_evidence = true;
}

class CheckSequence {
 public:
  CheckSequence(const plan::Request& request, const judge::Judge& judge, RunContext& context, Result& result,
                RunMode mode)
      : request_(request),
        context_(context),
        result_(result),
        mode_(mode),
        runner_(request, judge, context),
        nodes_(survey_once(request, context).nodes) {}

  void run() {
    const std::vector<Finding>& survey_findings = context_.surveyed->findings;
    auto checks = plan::checks_to_run(request_, std::ranges::any_of(nodes_, plan::has_gpu));
    if (const Check* detected = detected_benchmark(request_, nodes_)) checks = {detected};
    for (const Check* check : checks) {
      if (!survey_findings.empty()) {
        result_.add(unmeasured(*check, survey_findings));
      } else if (context_.fleet.interrupted()) {
        result_.add(unmeasured(*check, {cluster::interruption()}));
      } else if (check->engine == Engine::plugin && mode_ == RunMode::measure) {
        run_plugin_check(*check);
      } else {
        run_check(*check);
      }
    }
  }

 private:
  Judgement unmeasured(const Check& check, const std::vector<Finding>& findings) const {
    Judgement judgement{.check = {.name = check.name, .engine = check.engine, .staged = context_.staged},
                        .findings = findings};
    judgement.check.cross_rail = plan::crosses_rails(check, request_.settings);
    if (const Choice choice = request_.choices.for_check(check); choice.plugin != nullptr) {
      judgement.check.fabric = choice.plugin->name();
      judgement.check.selected_by = choice.origin;
      if (check.proves != Check::Proves::nothing) judgement.check.transport.proof = Proof::unproven;
    }
    return judgement;
  }

  // A check that runs like a training job may also use other classes of fabric, such as NVLink, if all nodes have them.
  std::vector<Selection> select_companions(const Check& check, std::vector<Finding>& findings) const {
    std::vector<Selection> companions;
    std::set<std::string> classes{check.fabric_class};
    for (const Check& other : all_checks()) {
      if (check.proves != Check::Proves::no_fallback || other.engine != check.engine ||
          other.collective != check.collective || !classes.insert(other.fabric_class).second)
        continue;
      Selection selection =
          plan::select_fabric(request_.registry, other.fabric_class, request_.choices.for_check(other), nodes_, {});
      std::ranges::copy_if(selection.findings, std::back_inserter(findings), [&](const Finding& finding) {
        return selection.plugin != nullptr || selection.named() || finding.id == "plugin.skipped"_id;
      });
      if (selection.plugin != nullptr) companions.push_back(std::move(selection));
    }
    return companions;
  }

  TrialSetup setup_for(const Check& check, const Selection& selection) const {
    return {.check = check,
            .nodes = nodes_,
            .selection = selection,
            .settings = request_.settings,
            .one_machine = context_.one_machine,
            .fabric_required = selection.named()};
  }

  void run_check(const Check& check) {
    const Selection selection = plan::select_fabric(request_.registry, check.fabric_class,
                                                    request_.choices.for_check(check), nodes_, request_.settings.nics);
    plan::refuse_blind_fallback(request_.registry, selection, nodes_);
    const GpuVendors& vendors = *selection.choice.gpu_vendors;
    Judgement before = unmeasured(
        check, check.engine == Engine::nccl ? plan::find_missing_gpus(nodes_, vendors) : std::vector<Finding>());
    const bool lacks_gpus = before.has_error();
    before.add(selection.findings);
    if (selection.tied) result_.record(Verdict::error);
    if (selection.plugin == nullptr || lacks_gpus) return result_.add(before);
    plan::require_engine(check, *selection.plugin);
    TrialSetup setup = setup_for(check, selection);
    if (check.engine == Engine::plugin) return result_.add(preview_plugin_check(setup, std::move(before)));
    before.add(
        plan::find_gpu_shortfalls(nodes_, *selection.choice.requirements, vendors, check.engine == Engine::nccl));
    before.add(plan::find_nic_shortfalls(nodes_, selection));
    setup.companions = select_companions(check, before.findings);
    for (TrialRun& trial : runner_.plan(setup)) {
      run_trial(trial);
      add_preconditions(before.findings, trial);
      result_.add(std::move(trial.judgement));
    }
  }

  void run_trial(TrialRun& trial) {
    const TrialSetup& setup = *trial.setup;
    trial.judgement = unmeasured(setup.check, {});
    if (mode_ == RunMode::plan_only) trial.judgement.check.collective = name_of(setup.check.collective);
    if (!trial.planned.job || mode_ == RunMode::plan_only) return runner_.preview(trial);
    if (context_.fleet.interrupted()) {
      trial.judgement.add({cluster::interruption()});
      return describe_nodes(trial, trial.judgement.check);
    }
    const std::string title = fmt::format("{} over {}, {}: ", setup.check.name, setup.selection.plugin->name(),
                                          counted(trial.planned.job->ranks.size(), "rank"));
    context_.progress(title + "connecting");
    runner_.run({&trial},
                {.on_size_measured = [&](std::uint64_t bytes) { context_.progress(title + format_size(bytes)); }});
    std::vector<const NodeFacts*> fleet(nodes_.size());
    std::iota(fleet.begin(), fleet.end(), nodes_.data());
    plan::require_suitable_software(trial.judgement.findings, setup.check.engine, setup.selection.plugin->description(),
                                    setup.nodes, fleet);
  }

  // A plugin's benchmark runs on every node at once, and each node gets its own verdict.
  void run_plugin_check(const Check& check) {
    Choice choice = request_.choices.for_check(check);
    const std::string origin = choice.origin;
    if (choice.plugin == nullptr) choice.origin = "the check " + check.name;
    choice.plugin = &request_.registry.find(check.plugin, check.name);
    const Selection selection =
        plan::select_fabric(request_.registry, check.fabric_class, choice, nodes_, request_.settings.nics);
    if (selection.plugin == nullptr) {
      return result_.add(Judgement{
          .check = {.name = check.name, .fabric = check.plugin, .engine = check.engine, .staged = context_.staged},
          .findings = selection.findings});
    }
    const TrialSetup setup = setup_for(check, selection);
    std::vector<TrialRun> trials = runner_.plan(setup);
    std::vector<TrialRun*> all(trials.size());
    std::iota(all.begin(), all.end(), trials.data());
    const auto can_start = [](const TrialRun& trial) { return trial.planned.job.has_value(); };
    context_.progress(check.name + " on " + counted(std::ranges::count_if(trials, can_start), "node"));
    runner_.run(all, {});
    for (TrialRun& trial : trials) {
      trial.judgement.check.selected_by = origin;
      result_.add(std::move(trial.judgement));
    }
  }

  // The plugin chooses its benchmark's sizes and ranks, so a dry run shows only the devices and the floor.
  Judgement preview_plugin_check(const TrialSetup& setup, Judgement judgement) const {
    TrialRun trial{.setup = &setup, .planned = {.nodes = std::vector<std::size_t>(nodes_.size())}};
    std::iota(trial.planned.nodes.begin(), trial.planned.nodes.end(), 0);
    describe_nodes(trial, judgement.check);
    judgement.check.floor = plan::floors_for(request_, setup.check).stated;
    if (judgement.check.floor) judgement.check.floor_gbs = judgement.check.floor->gbs;
    return judgement;
  }

  const plan::Request& request_;
  RunContext& context_;
  Result& result_;
  RunMode mode_;
  Runner runner_;
  const std::vector<NodeFacts>& nodes_;
};

}  // namespace

void run_checks(const plan::Request& request, const judge::Judge& judge, RunContext& context, Result& result,
                RunMode mode) {
  if (request.settings.through_nics && context.fleet.size() > 1) {
    throw Error("input.option"_id,
                "--through-nics tests one node alone, but this run has " + counted(context.fleet.size(), "node"),
                "Give one node. To test each node of a cluster in this way, use `fabricgate accept`.");
  }
  refuse_aliases(context, survey_once(request, context));
  CheckSequence(request, judge, context, result, mode).run();
}

Result run(const Session& session, const plan::Request& request, const judge::Judge& judge, RunMode mode) {
  plan::require_matching_engine(request);
  const std::vector<Finding> unused = plan::find_unused_choice(request);
  // A launcher may start the agents once for each class of fabric. Only those of the network are given the NICs.
  std::vector<Finding> node_changes;
  const auto uses_nics = [](const Check* check) { return check->fabric_class == default_nccl_check().fabric_class; };
  Result result = with_agents(session, request, [&](const plan::Request& part, RunContext& context, Result& so_far) {
    run_checks(part, judge, context, so_far, mode);
    if (std::ranges::any_of(plan::checks_to_run(part, plan::expects_gpus(part)), uses_nics))
      node_changes = find_node_changes(part, context.surveyed->nodes);
  });
  result.add(node_changes);
  result.add(unused);
  result.add(request.recipe.notes);
  result.dry_run = mode == RunMode::plan_only;
  if (result.dry_run) {
    result.add({{.id = "run.plan-only"_id,
                 .severity = Severity::info,
                 .message = "this is only the plan; nothing was measured"}});
  }
  return result;
}

bool is_runnable_plan(const Result& result) {
  const auto is_planned = [](const CheckResult& check) { return check.gated_bytes || check.engine == Engine::plugin; };
  return result.verdict == Verdict::inconclusive && std::ranges::all_of(result.checks, is_planned);
}

}  // namespace fabricgate::workflow
