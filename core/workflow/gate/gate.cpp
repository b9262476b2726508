#include "workflow/gate/gate.hpp"

#include <numeric>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/install.hpp"
#include "base/units.hpp"
#include "cluster/fleet/causes.hpp"
#include "cluster/fleet/survey.hpp"
#include "config/site/site.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "judge/verdict/measurement.hpp"
#include "plan/fallback.hpp"
#include "plan/readiness.hpp"
#include "plan/reference_facts.hpp"
#include "plan/requirements.hpp"
#include "workflow/gate/benchmark.hpp"
#include "workflow/gate/job_nodes.hpp"
#include "workflow/gate/log_collector.hpp"

namespace fabricgate::workflow {
namespace {

// A fabric that was named must have carried something, even in a check that would pass without it.
void require_used(const Selection& companion, Judgement& judgement) {
  const std::string& observed = judgement.check.transport.observed;
  if (!companion.named() || judgement.check.rows.empty() || observed == companion.plugin->name() || observed == "mixed")
    return;
  judgement.findings.push_back({.id = "transport.mismatch"_id,
                                .message = companion.choice.origin + " asks for " + companion.plugin->name() +
                                           ", but the transport was " + observed,
                                .remedy = "Run that fabric's own check, which pins it."});
}

// A fault in a node's set-up often causes the errors of the run, so it is listed before them.
void add_causes_first(std::vector<Finding> unready, Judgement& judgement) {
  const auto others = std::ranges::stable_partition(
      unready, [](const Finding& finding) { return finding.severity == Severity::error; });
  judgement.findings.insert(judgement.findings.begin(), unready.begin(), others.begin());
  judgement.findings.insert(judgement.findings.end(), others.begin(), others.end());
}

class Gate {
 public:
  Gate(const plan::Request& request, const judge::Judge& judge, RunContext& context, Result& result, bool dry_run)
      : dry_run_(dry_run),
        request_(request),
        judge_(judge),
        context_(context),
        result_(result),
        nodes_(survey_once(request, context).nodes) {}

  void run() {
    const cluster::SurveyOutcome& surveyed = *context_.surveyed;
    const bool gpus = std::ranges::any_of(nodes_, plan::has_gpu);
    auto checks = plan::checks_to_run(request_, gpus);
    if (const Check* own = detected_benchmark(request_, nodes_)) checks = {own};
    for (const Check* check : checks) {
      if (surveyed.findings.empty()) {
        run_check(*check);
      } else {
        result_.add(unmeasured(*check, surveyed.findings));
      }
    }
  }

 private:
  Judgement unmeasured(const Check& check, const std::vector<Finding>& findings) const {
    Judgement judgement{.check = {.name = check.name, .engine = check.engine, .staged = context_.staged},
                        .findings = findings};
    if (const Choice choice = request_.choices.for_check(check); choice.plugin != nullptr) {
      judgement.check.fabric = choice.plugin->name();
      judgement.check.selected_by = choice.origin;
      if (check.proves != Check::Proves::nothing) judgement.check.transport.proof = Proof::unproven;
    }
    return judgement;
  }

  // A training job also uses each fabric of another class that all its nodes have.
  std::vector<Selection> select_companions(const Check& check, std::vector<Finding>& findings) const {
    std::vector<Selection> companions;
    std::set<std::string> classes{check.fabric_class};
    for (const Check& other : all_checks()) {
      if (check.proves != Check::Proves::no_fallback || other.engine != check.engine ||
          !classes.insert(other.fabric_class).second)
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

  const BaselineCheck* baseline_for(const Check& check, const Selection& selection,
                                    const plan::PlannedJob& planned) const {
    if (!request_.baseline) return nullptr;
    RunShape shape{check.engine,
                   "all_reduce",
                   selection.plugin->name(),
                   static_cast<int>(planned.job->ranks.size()),
                   static_cast<int>(planned.nodes.size()),
                   context_.staged};
    if (check.engine == Engine::nccl && planned.nodes.size() == 1) shape.fabric = "intranode";
    if (!planned.domain_fabric.empty()) shape.fabric = planned.domain_fabric;
    return &judge::matching_check(*request_.baseline, check.name, shape);
  }

  void run_check(const Check& check) {
    if (context_.fleet.interrupted()) return result_.add(unmeasured(check, {cluster::interruption()}));
    if (check.engine == Engine::plugin && !dry_run_) {
      for (Judgement& judgement : run_benchmark(check, request_, context_)) result_.add(std::move(judgement));
      return;
    }
    const Selection selection = plan::select_fabric(request_.registry, check.fabric_class,
                                                    request_.choices.for_check(check), nodes_, request_.settings.nics);
    plan::refuse_blind_fallback(request_.registry, selection, nodes_);
    Judgement before =
        unmeasured(check, check.engine == Engine::nccl ? plan::find_missing_gpus(nodes_) : std::vector<Finding>());
    const bool lacks_gpus = before.has_error();
    before.add(selection.findings);
    if (selection.tied) result_.verdict = Verdict::error;
    if (selection.plugin == nullptr || lacks_gpus) return result_.add(before);
    plan::require_engine(check, *selection.plugin);
    if (check.engine == Engine::plugin) return result_.add(describe_benchmark(std::move(before), selection));
    before.add(plan::find_gpu_shortfalls(nodes_, *selection.choice.requirements, check.engine == Engine::nccl));
    before.add(plan::find_nic_shortfalls(nodes_, selection));
    const plan::PlanRequest plan{.check = check,
                                 .nodes = nodes_,
                                 .selection = selection,
                                 .companions = select_companions(check, before.findings),
                                 .settings = request_.settings,
                                 .floors = plan::floors_for(request_, check),
                                 .references = judge_.references(),
                                 .one_machine = context_.one_machine,
                                 .secret = random_hex(16)};
    for (plan::PlannedJob& planned : plan::plan_check(plan)) {
      Judgement judgement =
          planned.job && !dry_run_ ? measure(check, selection, planned) : preview(check, selection, planned);
      describe_origins(nodes_, selection, request_.settings, planned, judgement.check);
      judgement.check.matrices = matrices_of(nodes_, selection, planned);
      add_causes_first(find_unready(plan, planned), judgement);
      judgement.add(planned.overrides);
      for (const Selection& companion : plan.companions) require_used(companion, judgement);
      const auto elsewhere = [&](const Finding& finding) {
        return finding.node && std::ranges::count(judgement.check.nodes, *finding.node, &NodeResult::name) == 0;
      };
      std::ranges::remove_copy_if(before.findings, std::inserter(judgement.findings, judgement.findings.begin()),
                                  elsewhere);
      if (std::ranges::count(judgement.findings, plan::unchecked_id, &Finding::id) != 0)
        judgement.lacks_evidence = true;
      result_.add(std::move(judgement));
    }
  }

  // A plugin's own benchmark has no plan of ours, beyond its devices.
  Judgement describe_benchmark(Judgement judgement, const Selection& selection) const {
    plan::PlannedJob planned{.nodes = std::vector<std::size_t>(nodes_.size())};
    std::iota(planned.nodes.begin(), planned.nodes.end(), 0);
    describe_nodes(nodes_, selection, planned, judgement.check);
    judgement.check.floor = plan::floors_for(request_, *find_check(judgement.check.name)).stated;
    if (judgement.check.floor) judgement.check.floor_gbs = judgement.check.floor->gbs;
    return judgement;
  }

  // What is known of a job that is not run.
  Judgement preview(const Check& check, const Selection& selection, plan::PlannedJob& planned) const {
    Judgement judgement = unmeasured(check, planned.findings);
    describe_nodes(nodes_, selection, planned, judgement.check);
    if (!planned.job) return judgement;
    CheckResult& result = judgement.check;
    result.ranks = static_cast<int>(planned.job->ranks.size());
    result.hosts = static_cast<int>(planned.nodes.size());
    result.gated_bytes = sweep_sizes(planned.job->spec().sweep).back();
    result.line_rate_gbs = planned.floors.derived.line_rate_gbs;
    planned.floors.baseline.clear();
    if (const BaselineCheck* baseline = baseline_for(check, selection, planned))
      add_baseline_floors(*baseline, planned.floors);
    judge::choose_floor({.check = &check, .floors = planned.floors, .live = true}, judgement);
    return judgement;
  }

  Judgement measure(const Check& check, const Selection& selection, plan::PlannedJob& planned) {
    if (context_.fleet.interrupted()) {
      Judgement judgement = unmeasured(check, {cluster::interruption()});
      describe_nodes(nodes_, selection, planned, judgement.check);
      return judgement;
    }
    const bool counts = crosses_nics(check, selection, planned);
    const cluster::CounterReading counters =
        counts ? cluster::read_counters(context_.fleet, planned.nodes) : cluster::CounterReading();
    Job& job = *planned.job;
    job.staged = context_.staged;
    const BaselineCheck* baseline = baseline_for(check, selection, planned);
    planned.floors.baseline.clear();
    LogCollector collector(job, context_.fleet, {&check, selection.plugin, selection.named(), planned.floors, true},
                           judge_, context_.archive, fmt::format("{}-{}", context_.archive.next_number(), check.name));
    const std::string title =
        fmt::format("{} over {}, {}: ", check.name, selection.plugin->name(), counted(job.ranks.size(), "rank"));
    context_.progress(title + "connecting");
    cluster::JobListener listener = collector.listener();
    listener.on_size_measured = [&](std::uint64_t bytes) { context_.progress(title + format_size(bytes)); };
    cluster::JobRecord record = cluster::run_job(context_.fleet, job, listener, context_.deadline);
    if (lost_a_rank(record) && context_.was_cancelled()) {
      record.ending = cluster::JobRecord::Ending::interruption;
      context_.fleet.interrupt();
    }
    Judgement judgement = collector.finish(record, baseline, hardware_of(nodes_, selection, planned));
    context_.archive.seal();
    describe_nodes(nodes_, selection, planned, judgement.check);
    if (counts) {
      add_counter_proof(nodes_, selection, planned, counters,
                        cluster::read_counters(context_.fleet, planned.nodes, counters), judgement,
                        fewest_iterations(record));
    }
    return judgement;
  }

  bool dry_run_;
  const plan::Request& request_;
  const judge::Judge& judge_;
  RunContext& context_;
  Result& result_;
  const std::vector<NodeFacts>& nodes_;
};

}  // namespace

cluster::SurveyOutcome survey_nodes(const plan::Request& request, RunContext& context, Clock::time_point deadline) {
  context.progress("gathering facts from " + counted(context.fleet.size(), "node"));
  Survey survey{request.registry.probes(context.thorough), request.engine != Engine::host};
  const std::string conf = value_of(request.settings.env, "NCCL_CONF_FILE");
  if (!conf.empty()) survey.probes.files.push_back(conf);
  cluster::SurveyOutcome surveyed = cluster::survey_fleet(context.fleet, survey, deadline);
  for (NodeFacts& node : surveyed.nodes) {
    plan::add_reference_facts(request.choices.requirements->references, node);
    if (context.instance_types.contains(node.host)) node.instance_type = context.instance_types.at(node.host);
    // A staged node's ranks inherit from this process, which its captured tree does not show.
    if (context.staged && node.captured) config::add_own_site(node);
    if (node.files.contains(conf)) config::use_nccl_conf(conf, node.files.at(conf).content, node);
  }
  return surveyed;
}

const cluster::SurveyOutcome& survey_once(const plan::Request& request, RunContext& context) {
  if (context.surveyed) return *context.surveyed;
  if (std::ranges::count(context.launch_findings, Severity::error, &Finding::severity) != 0) {
    return context.surveyed.emplace(cluster::SurveyOutcome{.findings = std::exchange(context.launch_findings, {})});
  }
  return context.surveyed.emplace(survey_nodes(request, context, context.deadline));
}

void run_gate(const plan::Request& request, const judge::Judge& judge, RunContext& context, Result& result) {
  Gate(request, judge, context, result, false).run();
}

void plan_gate(const plan::Request& request, const judge::Judge& judge, RunContext& context, Result& result) {
  Gate(request, judge, context, result, true).run();
}

}  // namespace fabricgate::workflow
