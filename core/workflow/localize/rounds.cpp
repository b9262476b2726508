#include "workflow/localize/rounds.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "cluster/fleet/causes.hpp"
#include "plan/readiness.hpp"
#include "plan/software.hpp"
#include "workflow/localize/incidents.hpp"
#include "workflow/localize/nic_history.hpp"
#include "workflow/localize/nic_traffic.hpp"

namespace fabricgate::workflow {

using search::Node;

// One trial of the search, with what the runner needs for it.
struct RoundRunner::Attempt {
  search::Trial trial;
  Participants participants;
  std::optional<TrialSetup> setup;
  TrialRun run;
  std::vector<std::vector<UsedNic>> carried;  // for each node of a pair that could use all its NICs
};

namespace {

// Restricts each node to its NIC on the trial's rail. Returns false if a node has no usable NIC there.
bool narrow_to_rail(const NodeGroup& node_group, const search::Trial& trial, Participants& participants,
                    Judgement& judgement) {
  for (std::size_t index = 0; index < trial.nodes.size(); ++index) {
    const std::optional<Nic>& nic = node_group.subjects[trial.nodes[index]].rails[*trial.rail];
    if (nic && nic->usable) {
      participants.selection.on_nodes[index].nics = {*nic};
      participants.selection.on_nodes[index].only_these = true;
      continue;
    }
    judgement.findings.push_back(
        {.id = "nic.no-rail"_id, .message = participants.nodes[index].host + " has no usable NIC on this rail"});
  }
  return judgement.findings.empty();
}

std::string first_message(const std::vector<Finding>& findings) {
  const auto worst = std::ranges::min_element(
      findings, {}, [](const Finding& finding) { return std::pair(finding.severity, !finding.node); });
  return worst == findings.end() ? "the trial could not be started"
                                 : (worst->node ? *worst->node + ": " : "") + worst->message;
}

const Check& check_for_trial(const NodeGroup& node_group, const search::Trial& trial) {
  if (trial.purpose == TrialPurpose::alone && node_group.check->engine == Engine::nccl &&
      !node_group.settings.through_nics)
    return default_nccl_check(node_group.check->collective);
  return trial.rail ? *node_group.rail_check : *node_group.check;
}

Settings settings_for_trial(const NodeGroup& node_group, const search::Trial& trial, const Check& check) {
  constexpr std::uint64_t largest_host_bytes = 64U << 20U;
  Settings settings = node_group.settings;
  // The size that suits GPUs is too large for the host engine's buffers.
  if (check.engine != node_group.check->engine)
    settings.min_bytes = settings.max_bytes = std::min(*settings.max_bytes, largest_host_bytes);
  // The buffer size chosen for a pair is too small for many nodes: its chunks would not fill the links. So use the
  // default maximum size of `run`.
  if (trial.purpose == TrialPurpose::together && settings.max_bytes == derived_floor_from_bytes)
    settings.max_bytes.reset();
  if (check.engine == Engine::host && (trial.nodes.size() == 1 || &check != node_group.check))
    settings.ranks_per_node.reset();
  // One rail or one node has no path between rails.
  if (trial.rail || trial.nodes.size() == 1) settings.cross_rail = false;
  return settings;
}

// One trial cannot tell isolated rails from a fault. Once another has crossed the rails, it is a fault.
void fail_isolated_trials(Journal& journal) {
  const Settings& settings = journal.node_group.settings;
  const auto crossed = [&](const search::Reading& reading) {
    return reading.ending == TrialOutcome::measured && !reading.trial.rail &&
           (reading.trial.nodes.size() > 1 ? settings.cross_rail : settings.through_nics);
  };
  if (!(settings.cross_rail || settings.through_nics) || std::ranges::none_of(journal.readings, crossed)) return;
  for (std::size_t index = 0; index < journal.readings.size(); ++index) {
    ReadingDetails& details = journal.details[index];
    const auto isolated = std::ranges::find(details.findings, "rails.isolated"_id, &Finding::id);
    if (isolated == details.findings.end()) continue;
    journal.readings[index].ending = TrialOutcome::failed;
    details.reason = settings.through_nics
                         ? "no data got through between the node's own NICs, though it does on other nodes"
                         : "no data got through between these nodes' rails, though it does between other nodes";
    *isolated = {.id = "path.dead"_id, .message = details.reason};
  }
}

bool reports(const Judgement& judgement, std::string_view id) {
  return std::ranges::count(judgement.findings, id, &Finding::id) != 0;
}

// Whether a trial failed by itself, in a round that lost its relay. A silent relay makes every trial time out.
bool failed_before_the_cut(const Judgement& judgement) {
  return judgement.has_error() && std::ranges::none_of(judgement.findings, [](const Finding& finding) {
           return finding.id == "node.cut-off"_id || finding.id == "run.timeout"_id;
         });
}

}  // namespace

std::optional<Finding> find_interruption(const RunContext& context) {
  if (context.fleet.interrupted()) {
    Finding interruption = cluster::interruption();
    interruption.remedy = "Continue with --from and this result.";
    return interruption;
  }
  if (Clock::now() < context.deadline) return std::nullopt;
  return Finding{.id = "run.timeout"_id,
                 .severity = Severity::warning,
                 .message = "the search did not end before its timeout",
                 .remedy = "Continue with --from and this result, and a longer --timeout."};
}

RoundRunner::RoundRunner(Journal& journal, Runner& runner, double round_seconds, int rounds_before)
    : journal_(journal),
      runner_(runner),
      context_(runner.context()),
      round_seconds_(round_seconds),
      number_(rounds_before) {
  counters_ = confirmed(cluster::read_counters(context_.fleet, agents()));
}

std::optional<Finding> RoundRunner::reason_to_stop() const {
  std::optional<Finding> interruption = find_interruption(context_);
  if (interruption || !is_cut_off()) return interruption;
  return Finding{.id = "node.cut-off"_id,
                 .severity = Severity::warning,
                 .message = "the search stopped, because the relay was lost and no other node could take over",
                 .remedy =
                     "Check that the scheduler can still reach the nodes, and that an --agent-image is from this "
                     "release. Then continue with --from and this result."};
}

bool RoundRunner::is_cut_off() const {
  return std::ranges::any_of(
      agents(), [this](std::size_t agent) { return context_.fleet.loss(agent) == cluster::Fleet::behind_lost_relay; });
}

// Returns true if the relay has moved, and notes that in the result.
bool RoundRunner::confirm_relay() {
  const cluster::Fleet& fleet = context_.fleet;
  const std::vector<cluster::Fleet::RelayMove> moves = context_.fleet.confirm_relay(context_.deadline);
  if (moves.empty()) return false;
  if (is_cut_off() || fleet.interrupted()) return true;
  journal_.node_group.findings.push_back(
      {.id = "localize.relay-moved"_id,
       .severity = Severity::info,
       .message = fmt::format("in round {}, the relay on {} was lost ({}), and {} took over", std::max(number_, 1),
                              fleet.name(moves.front().from), moves.front().reason, fleet.name(moves.back().to))});
  return true;
}

// Makes sure that the relay lasted until `reading` was taken. If not, reads the counters again, so no flap is missed.
cluster::CounterReading RoundRunner::confirmed(cluster::CounterReading reading) {
  relay_lost_ = false;
  while (confirm_relay()) {
    relay_lost_ = true;
    reading = cluster::read_counters(context_.fleet, agents());
  }
  return reading;
}

std::vector<std::size_t> RoundRunner::agents() const {
  std::vector<std::size_t> agents;
  for (const Subject& subject : journal_.node_group.subjects) {
    if (subject.absence.empty()) agents.push_back(subject.agent);
  }
  return agents;
}

void RoundRunner::prepare(Attempt& attempt) const {
  const NodeGroup& node_group = journal_.node_group;
  const search::Trial& trial = attempt.trial;
  const Check& check = check_for_trial(node_group, trial);
  Participants& participants = attempt.participants = participants_of(node_group, trial.nodes);
  Judgement& judgement = attempt.run.judgement;
  if (trial.rail && !narrow_to_rail(node_group, trial, participants, judgement)) return;
  if (check.engine == Engine::nccl)
    judgement.add(plan::find_missing_gpus(participants.nodes, *participants.selection.choice.gpu_vendors));
  if (judgement.has_error()) return;

  TrialSetup& setup = attempt.setup.emplace(
      TrialSetup{.check = check,
                 .nodes = participants.nodes,
                 .selection = participants.selection,
                 .settings = settings_for_trial(node_group, trial, check),
                 .one_machine = context_.one_machine && !trial.rail,
                 .fabric_required = participants.selection.named() && check.proves != Check::Proves::no_fallback,
                 .judges_speed = false,
                 .hardware = node_group.hardware});
  for (const Node node : trial.nodes) setup.agents.push_back(node_group.subjects[node].agent);
  try {
    TrialRun planned = std::move(runner_.plan(setup).front());
    planned.judgement = std::move(judgement);
    planned.judgement.add(planned.planned.findings);
    attempt.run = std::move(planned);
  } catch (const Error& error) {
    if (error.id() == "plugin.failed"_id) throw;  // the plugin is at fault, not these nodes
    judgement.findings.push_back({.id = error.id(), .message = error.what(), .remedy = error.remedy()});
  }
  // Only planning reads the PCI tree, which is most of the facts that a round copies for every node.
  for (NodeFacts& facts : participants.nodes) facts.pci = std::vector<PciDevice>();
}

// Runs the trials. Returns the nodes on which a link went down during the round.
std::set<Node> RoundRunner::measure(std::deque<Attempt>& attempts) {
  std::vector<TrialRun*> trials;
  for (Attempt& attempt : attempts) {
    if (!attempt.run.planned.job) continue;
    attempt.run.folder = "round-" + std::to_string(number_) + "/" + std::to_string(trials.size() + 1);
    trials.push_back(&attempt.run);
  }
  // Do not keep a soak's logs. They would fill the disk, and the findings already quote the lines that matter.
  const bool keeps_logs = attempts.front().trial.purpose != TrialPurpose::soak;
  cluster::CounterReading now = runner_.run(trials, {.deadline = from_now(round_seconds_),
                                                     .keeps_logs = keeps_logs,
                                                     .watched_agents = agents(),
                                                     .counters_before = counters_});
  now = confirmed(std::move(now));
  // A job that is cancelled between two trials loses no rank, so the runner has not asked.
  const auto is_lost = [this](std::size_t agent) { return !context_.fleet.loss(agent).empty(); };
  if (!context_.fleet.interrupted() && std::ranges::any_of(agents(), is_lost) && context_.was_cancelled())
    context_.fleet.interrupt();
  cut_short_ = context_.fleet.interrupted() || Clock::now() >= context_.deadline || is_cut_off();

  const NodeGroup& node_group = journal_.node_group;
  std::vector<const NodeFacts*> fleet(node_group.subjects.size());
  std::ranges::transform(node_group.subjects, fleet.begin(), [](const Subject& subject) { return &subject.facts; });
  for (const TrialRun* trial : trials) {
    plan::require_suitable_software(trial->judgement.findings, trial->setup->check.engine,
                                    node_group.selection.plugin->description(), trial->setup->nodes, fleet);
  }
  std::set<Node> flapped;
  for (Node node = 0; node < node_group.subjects.size(); ++node) {
    const Subject& subject = node_group.subjects[node];
    if (record_counters(subject, node_group.selection.plugin->description().counters, counters_[subject.agent],
                        now[subject.agent], seconds(), journal_.nics[node]))
      flapped.insert(node);
  }
  for (Attempt& attempt : attempts) {
    if (attempt.trial.rail || attempt.trial.nodes.size() != 2) continue;
    for (const Node node : attempt.trial.nodes) {
      const std::size_t agent = node_group.subjects[node].agent;
      attempt.carried.push_back(nics_that_carried(attempt.run, attempt.carried.size(), counters_[agent], now[agent]));
    }
  }
  counters_ = std::move(now);
  return flapped;
}

void RoundRunner::record_lost_nodes() {
  for (Node node = 0; node < journal_.testbed.nodes.size() && !context_.fleet.interrupted(); ++node) {
    Subject& subject = journal_.node_group.subjects[node];
    const std::string& loss = context_.fleet.loss(subject.agent);
    if (!subject.absence.empty() || loss.empty() || loss == cluster::Fleet::behind_lost_relay) continue;
    subject.absence = "it was lost in round " + std::to_string(number_) + ": " + loss;
    journal_.testbed.nodes[node].present = false;
  }
}

void RoundRunner::record(Attempt& attempt, const std::set<Node>& flapped) {
  Judgement& judgement = attempt.run.judgement;
  for (Finding& finding : judgement.findings) {
    if (finding.id == "run.timeout"_id)
      finding.remedy = "If the run was only slow, raise --round-timeout or lower --max-bytes.";
  }
  const search::Trial& trial = attempt.trial;
  // If `why_void` is set, the trial counts neither for nor against its nodes.
  std::string why_void = cut_short_ && !judgement.check.completed ? "the search was cut short" : "";
  const bool cut_by_relay = relay_lost_ && !cut_short_ && attempt.run.planned.job && !failed_before_the_cut(judgement);
  if (cut_by_relay) why_void = "the relay was lost";
  std::vector<Finding> readiness_errors;
  std::optional<Node> flapped_node;
  for (const Node node : trial.nodes) {
    const Subject& subject = journal_.node_group.subjects[node];
    if (!subject.absence.empty()) why_void = subject.facts.host + " was lost";
    // A link flap counts against its own node only, not against the partner.
    if (flapped.contains(node)) {
      why_void = "a link of " + subject.facts.host + " went down";
      flapped_node = node;
    }
    if (trial.purpose == TrialPurpose::node)
      std::ranges::copy_if(subject.readiness, std::back_inserter(readiness_errors), is_error);
  }
  search::Reading reading{trial, number_};
  ReadingDetails details{.at_seconds = seconds(), .reason = why_void, .flapped = flapped_node};
  if (why_void.empty()) {
    // Nodes with one rail are not at fault for having no path between rails.
    const bool could_not_start = !attempt.run.planned.job && !reports(judgement, "rails.single"_id);
    const bool failed = could_not_start || judgement.has_error() || !readiness_errors.empty();
    const bool complete = judgement.check.completed && judgement.check.busbw_gbs && !judgement.lacks_evidence;
    reading.ending = failed ? TrialOutcome::failed : complete ? TrialOutcome::measured : TrialOutcome::unsure;
    if (reading.ending != TrialOutcome::measured)
      details.reason = first_message(readiness_errors.empty() ? judgement.findings : readiness_errors);
    std::ranges::copy_if(judgement.findings, std::back_inserter(details.findings), [&](const Finding& finding) {
      // With only one NIC allowed, most GPUs are far from it and lose GPUDirect, even on a healthy node.
      const bool from_one_nic = trial.rail && finding.id.starts_with("gdr.") && !is_error(finding);
      return finding.severity != Severity::info && !from_one_nic;
    });
  } else {
    // Neither a lost link nor the end of the search accounts for these.
    std::ranges::copy_if(judgement.findings, std::back_inserter(details.findings), is_wrong_sum_or_crash);
    // Without a reading, the planners ask for the trial again, and it uses up none of its nodes' tries.
    if (cut_by_relay && details.findings.empty() && !flapped_node) return;
  }
  if (reading.ending == TrialOutcome::measured) {
    reading.busbw_gbs = *judgement.check.busbw_gbs;
    reading.cpu_bound = reports(judgement, "speed.cpu-bound"_id);
    if (trial.purpose == TrialPurpose::node && (!journal_.sample || journal_.sample->busbw_gbs < reading.busbw_gbs))
      journal_.sample = judgement.check;
  }
  for (std::size_t index = 0; index < attempt.carried.size(); ++index)
    record_traffic(attempt.carried[index], reading.busbw_gbs, journal_.nics[trial.nodes[index]]);
  journal_.readings.push_back(std::move(reading));
  journal_.details.push_back(std::move(details));
  if (on_reading) on_reading(attempt.run);
}

void RoundRunner::run(const search::Round& round) {
  ++number_;
  std::deque<Attempt> attempts;
  for (search::Trial trial : round) {
    if (journal_.node_group.only_rail) trial.rail = journal_.node_group.only_rail;
    prepare(attempts.emplace_back(std::move(trial)));
  }
  const std::set<Node> flapped = measure(attempts);
  record_lost_nodes();
  for (Attempt& attempt : attempts) record(attempt, flapped);
  fail_isolated_trials(journal_);
}

}  // namespace fabricgate::workflow
