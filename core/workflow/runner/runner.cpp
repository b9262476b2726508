#include "workflow/runner/runner.hpp"

#include <deque>

#include "base/install.hpp"
#include "fabricgate/text.hpp"
#include "judge/verdict/measurement.hpp"
#include "workflow/runner/counter_proof.hpp"
#include "workflow/runner/job_nodes.hpp"
#include "workflow/runner/log_collector.hpp"
#include "workflow/runner/plugin_benchmark.hpp"

namespace fabricgate::workflow {
namespace {

// Whether a rank was lost or exited early. Cancelling the whole job has that effect too, so the caller must rule that
// out before it blames a node.
bool lost_a_rank(const cluster::JobRecord& record) {
  return std::ranges::any_of(record.ranks, [](const cluster::RankRecord& rank) {
    return !rank.loss.empty() || (!rank.done && rank.ended_by_itself);
  });
}

void mark_cancelled(std::vector<cluster::JobRecord>& records, RunContext& context) {
  if (std::ranges::none_of(records, lost_a_rank) || !context.was_cancelled()) return;
  context.fleet.interrupt();
  for (cluster::JobRecord& record : records) {
    if (lost_a_rank(record)) record.ending = cluster::JobRecord::Ending::interruption;
  }
}

std::vector<std::size_t> agents_with_counters(const std::vector<TrialRun*>& trials) {
  std::vector<std::size_t> agents;
  for (const TrialRun* trial : trials) {
    if (!crosses_nics(*trial)) continue;
    for (const std::size_t node : trial->planned.nodes) agents.push_back(trial->setup->agent_of(node));
  }
  return agents;
}

RunShape planned_shape(const TrialRun& trial) {
  const TrialSetup& setup = *trial.setup;
  const plan::PlannedJob& planned = trial.planned;
  RunShape shape{.engine = setup.check.engine,
                 .collective = std::string(name_of(setup.check.collective)),
                 .fabric = setup.selection.plugin->name(),
                 .ranks = static_cast<int>(planned.job->ranks.size()),
                 .hosts = static_cast<int>(planned.nodes.size()),
                 .staged = planned.job->staged,
                 .cross_rail = planned.job->spec().cross_rail};
  if (setup.check.engine == Engine::nccl && planned.nodes.size() == 1 && !planned.through_nics)
    shape.fabric = "intranode";
  if (!planned.domain_fabric.empty()) shape.fabric = planned.domain_fabric;
  return shape;
}

// Does nothing if the user chose the largest size, or a smallest one above `bytes`.
void end_sweep_at(std::uint64_t bytes, Engine engine, Settings& settings) {
  if (settings.max_bytes || settings.min_bytes > bytes) return;
  settings.max_bytes = bytes;
  if (!has(sweep_sizes(sweep_for(engine, settings)), bytes)) settings.min_bytes = bytes;
}

}  // namespace

struct Runner::Running {
  TrialRun& trial;
  std::optional<Job> job;  // the trial's job, with its nodes renumbered as indices into the fleet
  std::unique_ptr<Collector> collector;
  const cluster::JobRecord* record = nullptr;
};

Runner::Runner(const plan::Request& request, const judge::Judge& judge, RunContext& context)
    : request_(request), judge_(judge), context_(context), remedies_(request.registry) {}

std::vector<plan::PlannedJob> Runner::plan_jobs(const TrialSetup& setup, const BaselineCheck* entry) const {
  Floors floors = plan::floors_for(request_, setup.check);
  Settings settings = setup.settings;
  if (entry != nullptr) {
    floors = {.stated = floors.stated, .derived_waived = floors.derived_waived};
    add_baseline_floors(*entry, floors);
    if (judge::is_of_cluster(*request_.baseline))
      end_sweep_at(judge::size_to_run(*entry), setup.check.engine, settings);
  }
  std::vector<plan::PlannedJob> jobs = plan::plan_check({.check = setup.check,
                                                         .nodes = setup.nodes,
                                                         .selection = setup.selection,
                                                         .companions = setup.companions,
                                                         .settings = settings,
                                                         .floors = floors,
                                                         .references = judge_.references(),
                                                         .one_machine = setup.one_machine,
                                                         .secret = random_hex(16)});
  for (plan::PlannedJob& planned : jobs) {
    if (planned.job) planned.job->staged = context_.staged;
  }
  return jobs;
}

std::vector<TrialRun> Runner::plan(const TrialSetup& setup) const {
  if (setup.check.engine == Engine::plugin) return plan_plugin_benchmark(setup);
  std::vector<TrialRun> trials;
  for (plan::PlannedJob& planned : plan_jobs(setup, nullptr))
    trials.push_back({.setup = &setup, .planned = std::move(planned)});
  // Only a plan shows which entry of the baseline fits a job. So plan again, with that entry's algorithm and size.
  std::map<const BaselineCheck*, std::vector<plan::PlannedJob>> plans;
  for (std::size_t index = 0; index < trials.size(); ++index) {
    if (!is_compared(trials[index])) continue;
    const BaselineCheck* entry =
        judge::nearest_check(*request_.baseline, setup.check.name, planned_shape(trials[index]));
    if (entry == nullptr) continue;
    if (!plans.contains(entry)) plans[entry] = plan_jobs(setup, entry);
    trials[index].planned = std::move(plans[entry][index]);
  }
  return trials;
}

void Runner::fill_in_remedies(std::vector<Finding>& findings) const {
  remedies_.fill_in(findings);
  config::replace_remedies(context_.gpu_remedies, findings);
}

bool Runner::is_compared(const TrialRun& trial) const {
  return request_.baseline && trial.setup->judges_speed && trial.planned.job;
}

std::optional<judge::BaselineMatch> Runner::baseline_for(const TrialRun& trial) const {
  if (!is_compared(trial)) return std::nullopt;
  return judge::match_baseline(*request_.baseline, trial.setup->check.name, planned_shape(trial));
}

void Runner::preview(TrialRun& trial) const {
  const plan::PlannedJob& planned = trial.planned;
  CheckResult& check = trial.judgement.check;
  trial.judgement.add(planned.findings);
  describe_nodes(trial, check);
  if (!planned.job) return;
  check.ranks = static_cast<int>(planned.job->ranks.size());
  check.hosts = static_cast<int>(planned.nodes.size());
  const RankSpec& spec = planned.job->spec();
  check.gated_bytes = buffers_for(spec.collective, sweep_sizes(spec.sweep).back(), spec.ranks).bytes();
  check.cross_rail = spec.cross_rail;
  check.line_rate_gbs = planned.floors.derived.line_rate_gbs;
  Floors floors = planned.floors;
  floors.baseline.clear();
  if (const auto baseline = baseline_for(trial)) {
    add_baseline_floors(baseline->entry, floors);
    trial.judgement.add(baseline->notes);
  }
  judge::choose_floor({.check = &trial.setup->check, .floors = floors, .live = true}, trial.judgement);
}

void Runner::start_collecting(Running& running, Archive& archive) const {
  TrialRun& trial = running.trial;
  if (trial.folder.empty()) trial.folder = std::to_string(archive.next_number()) + "-" + trial.setup->check.name;
  running.job = trial.planned.job;
  if (running.job) {
    for (Job::Rank& rank : running.job->ranks) rank.node = trial.setup->agent_of(rank.node);
  }
  if (trial.command) {
    running.collector = collect_plugin_output(trial, request_, context_.staged, archive);
  } else {
    running.collector =
        std::make_unique<LogCollector>(trial, *running.job, baseline_for(trial), context_.fleet, judge_, archive);
  }
}

cluster::CounterReading Runner::run(const std::vector<TrialRun*>& trials, const RunOptions& options) {
  Archive discarded("");
  Archive& archive = options.keeps_logs ? context_.archive : discarded;
  std::deque<Running> all;
  std::vector<cluster::JobWithListener> jobs;
  for (TrialRun* trial : trials) {
    // A plugin's benchmark is judged even if it cannot start, because its findings say why.
    if (!trial->planned.job && !trial->command) continue;
    Running& running = all.emplace_back(Running{.trial = *trial});
    start_collecting(running, archive);
    if (!running.job) continue;
    jobs.push_back({*running.job, running.collector->listener()});
    jobs.back().listener.on_size_measured = options.on_size_measured;
  }

  const std::vector<std::size_t> agents = options.watched_agents.value_or(agents_with_counters(trials));
  const cluster::CounterReading before =
      options.watched_agents ? options.counters_before : cluster::read_counters(context_.fleet, agents);
  std::vector<cluster::JobRecord> records =
      cluster::run_jobs(context_.fleet, jobs, std::min(context_.deadline, options.deadline));
  mark_cancelled(records, context_);
  const cluster::JobRecord* record = records.data();
  for (Running& running : all) {
    if (running.job) running.record = record++;
    running.trial.judgement = running.collector->finish(running.record);
  }
  archive.seal();

  cluster::CounterReading after = cluster::read_counters(context_.fleet, agents, before);
  for (const Running& running : all) {
    if (crosses_nics(running.trial)) add_counter_proof(running.trial, *running.record, before, after);
    fill_in_remedies(running.trial.judgement.findings);
  }
  return after;
}

}  // namespace fabricgate::workflow
