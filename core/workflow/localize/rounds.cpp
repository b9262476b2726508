#include "workflow/localize/rounds.hpp"

#include "base/error.hpp"
#include "base/install.hpp"
#include "plan/readiness.hpp"
#include "workflow/gate/job_nodes.hpp"
#include "workflow/gate/log_collector.hpp"
#include "workflow/localize/nic_history.hpp"

namespace fabricgate::workflow {

using search::Node;

struct RoundRunner::Attempt {
  search::Trial trial;
  const Check* check = nullptr;
  Participants participants;
  plan::PlannedJob planned;  // its nodes are the participants's
  Job job;                   // and these are the fleet's
  std::optional<LogCollector> collector;
  Judgement judgement;
};

namespace {

// False if a node has no such NIC that works.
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
  return worst == findings.end() ? "it could not be run" : (worst->node ? *worst->node + ": " : "") + worst->message;
}

}  // namespace

RoundRunner::RoundRunner(Journal& journal, const judge::Judge& judge, RunContext& context, double round_seconds)
    : journal_(journal), judge_(judge), context_(context), round_seconds_(round_seconds) {
  counters_ = cluster::read_counters(context.fleet, agents());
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
  attempt.check = trial.rail ? node_group.rail_check : node_group.check;
  if (trial.purpose == TrialPurpose::alone && node_group.check->engine == Engine::nccl)
    attempt.check = &default_nccl_check();
  attempt.participants = participants_of(node_group, trial.nodes);
  if (trial.rail && !narrow_to_rail(node_group, trial, attempt.participants, attempt.judgement)) return;
  if (attempt.check->engine == Engine::nccl) attempt.judgement.add(plan::find_missing_gpus(attempt.participants.nodes));
  if (attempt.judgement.has_error()) return;

  Settings settings = node_group.settings;
  if (attempt.check->engine != node_group.check->engine) {
    // Host memory is no place for a GPU's size.
    settings.min_bytes = settings.max_bytes = std::min<std::uint64_t>(*settings.max_bytes, 64U << 20U);
  }
  // A long ring cuts a pair's size into pieces too small to fill the links, so it goes on to the size of `run`.
  if (trial.purpose == TrialPurpose::together && settings.max_bytes == derived_floor_from_bytes)
    settings.max_bytes.reset();
  if (attempt.check->engine == Engine::host && (trial.nodes.size() == 1 || attempt.check != node_group.check))
    settings.ranks_per_node.reset();
  try {
    attempt.planned = plan::plan_check({*attempt.check,
                                        attempt.participants.nodes,
                                        attempt.participants.selection,
                                        {},
                                        settings,
                                        {},
                                        judge_.references(),
                                        context_.one_machine && !trial.rail,
                                        random_hex(16)})
                          .front();
  } catch (const Error& error) {
    if (error.id() == "plugin.failed"_id) throw;  // no fault of these nodes
    attempt.planned.findings.push_back({.id = error.id(), .message = error.what(), .remedy = error.remedy()});
  }
  attempt.judgement.add(attempt.planned.findings);
  if (!attempt.planned.job) return;
  attempt.planned.job->staged = context_.staged;
  attempt.job = *attempt.planned.job;
  for (Job::Rank& rank : attempt.job.ranks) rank.node = node_group.subjects[trial.nodes[rank.node]].agent;
}

void RoundRunner::measure(std::deque<Attempt>& attempts) {
  // A soak's logs would fill the disk, and its findings quote what matters.
  Archive discard("");
  Archive& archive = attempts.front().trial.purpose == TrialPurpose::soak ? discard : context_.archive;
  std::vector<cluster::ListenedJob> jobs;
  for (Attempt& attempt : attempts) {
    if (!attempt.planned.job) continue;
    // The search judges the speed.
    judge::Criteria criteria{attempt.check,
                             attempt.participants.selection.plugin,
                             attempt.participants.selection.named(),
                             {.stated = Floor()},
                             true};
    criteria.floors.derived = attempt.planned.floors.derived;
    if (attempt.check == &default_nccl_check()) criteria.named = false;
    const std::string folder = "round-" + std::to_string(number_) + "/" + std::to_string(jobs.size() + 1);
    attempt.collector.emplace(attempt.job, context_.fleet, criteria, judge_, archive, folder);
    jobs.push_back({attempt.job, attempt.collector->listener()});
  }
  const auto records = cluster::run_jobs(context_.fleet, jobs, std::min(context_.deadline, from_now(round_seconds_)));
  if (std::ranges::any_of(records, lost_a_rank) && context_.was_cancelled()) context_.fleet.interrupt();
  cut_short_ = context_.fleet.interrupted() || Clock::now() >= context_.deadline;
  auto record = records.begin();
  for (Attempt& attempt : attempts) {
    if (!attempt.collector) continue;
    attempt.judgement = attempt.collector->finish(*record++, nullptr, journal_.node_group.hardware);
    for (Finding& finding : attempt.judgement.findings) {
      if (finding.id == "run.timeout"_id)
        finding.remedy = "If it was only slow, raise --round-timeout or lower --max-bytes.";
    }
    describe_nodes(attempt.participants.nodes, attempt.participants.selection, attempt.planned,
                   attempt.judgement.check);
  }
  archive.seal();
}

// Returns the nodes on which a link went down.
std::set<Node> RoundRunner::count_traffic(std::deque<Attempt>& attempts) {
  const NodeGroup& node_group = journal_.node_group;
  cluster::CounterReading now = cluster::read_counters(context_.fleet, agents(), counters_);
  for (Attempt& attempt : attempts) {
    if (!crosses_nics(*attempt.check, attempt.participants.selection, attempt.planned)) continue;
    cluster::CounterReading before;
    cluster::CounterReading after;
    for (std::size_t index = 0; index < attempt.trial.nodes.size(); ++index) {
      before[index] = counters_[node_group.subjects[attempt.trial.nodes[index]].agent];
      after[index] = now[node_group.subjects[attempt.trial.nodes[index]].agent];
    }
    add_counter_proof(attempt.participants.nodes, attempt.participants.selection, attempt.planned, before, after,
                      attempt.judgement);
  }
  std::set<Node> flapped;
  for (Node node = 0; node < node_group.subjects.size(); ++node) {
    const Subject& subject = node_group.subjects[node];
    if (note_counters(subject, node_group.selection.plugin->description().counters, counters_[subject.agent],
                      now[subject.agent], seconds(), journal_.nics[node]))
      flapped.insert(node);
  }
  counters_ = std::move(now);
  return flapped;
}

void RoundRunner::note(Attempt& attempt, const std::set<Node>& flapped) {
  Judgement& judgement = attempt.judgement;
  const search::Trial& trial = attempt.trial;
  std::string excuse = cut_short_ && !judgement.check.completed ? "the search was cut short" : "";
  std::vector<Finding> unfit;
  std::optional<Node> flapper;
  for (const Node node : trial.nodes) {
    const Subject& subject = journal_.node_group.subjects[node];
    if (!subject.absence.empty()) excuse = subject.facts.host + " was lost";
    // A flap is counted against its own node, and must not cast doubt on the partner.
    if (flapped.contains(node)) {
      excuse = "a link of " + subject.facts.host + " went down";
      flapper = node;
    }
    if (trial.purpose == TrialPurpose::node)
      std::ranges::copy_if(subject.readiness, std::back_inserter(unfit), is_error);
  }
  search::Reading reading{trial, number_};
  Remark remark{.at_seconds = seconds(), .reason = excuse, .flapped = flapper};
  if (excuse.empty()) {
    const bool failed = !attempt.planned.job || judgement.has_error() || !unfit.empty();
    const bool whole = judgement.check.completed && judgement.check.busbw_gbs && !judgement.lacks_evidence;
    reading.ending = failed ? TrialOutcome::failed : whole ? TrialOutcome::measured : TrialOutcome::unsure;
    if (reading.ending != TrialOutcome::measured)
      remark.reason = first_message(unfit.empty() ? judgement.findings : unfit);
    std::ranges::copy_if(judgement.findings, std::back_inserter(remark.findings), [&](const Finding& finding) {
      // Held to one NIC, most GPUs are far from it, and lose GPUDirect on healthy nodes too.
      const bool from_one_nic = trial.rail && finding.id.starts_with("gdr.") && !is_error(finding);
      return finding.severity != Severity::info && !from_one_nic;
    });
  }
  if (reading.ending == TrialOutcome::measured) {
    reading.busbw_gbs = *judgement.check.busbw_gbs;
    if (trial.purpose == TrialPurpose::node && (!journal_.sample || journal_.sample->busbw_gbs < reading.busbw_gbs))
      journal_.sample = judgement.check;
  }
  journal_.readings.push_back(std::move(reading));
  journal_.remarks.push_back(std::move(remark));
}

void RoundRunner::run(const search::Round& round) {
  ++number_;
  std::deque<Attempt> attempts;
  for (const search::Trial& trial : round) prepare(attempts.emplace_back(trial));
  measure(attempts);
  const std::set<Node> flapped = count_traffic(attempts);
  for (Node node = 0; node < journal_.field.members.size() && !context_.fleet.interrupted(); ++node) {
    Subject& subject = journal_.node_group.subjects[node];
    if (!subject.absence.empty() || context_.fleet.loss(subject.agent).empty()) continue;
    subject.absence = "it was lost in round " + std::to_string(number_) + ": " + context_.fleet.loss(subject.agent);
    journal_.field.members[node].present = false;
  }
  for (Attempt& attempt : attempts) note(attempt, flapped);
}

}  // namespace fabricgate::workflow
