#include "workflow/localize/rounds.hpp"

#include "base/error.hpp"
#include "base/install.hpp"
#include "plan/readiness.hpp"
#include "workflow/gate/job_nodes.hpp"
#include "workflow/gate/witness.hpp"
#include "workflow/localize/nic_history.hpp"

namespace fabricgate::workflow {

using search::Node;

struct RoundRunner::Attempt {
  search::Trial trial;
  const Check* check = nullptr;
  Party party;
  plan::PlannedJob planned;  // its nodes are the party's
  Job job;                   // and these are the fleet's
  std::optional<Witness> witness;
  Judgement judgement;
};

namespace {

// False if a node has no such NIC that works.
bool narrow_to_rail(const Cohort& cohort, const search::Trial& trial, Party& party, Judgement& judgement) {
  for (std::size_t index = 0; index < trial.nodes.size(); ++index) {
    const std::optional<Nic>& nic = cohort.subjects[trial.nodes[index]].rails[*trial.rail];
    if (nic && nic->usable) {
      party.selection.on_nodes[index].nics = {*nic};
      party.selection.on_nodes[index].only_these = true;
      continue;
    }
    judgement.findings.push_back(
        {.id = "nic.no-rail"_id, .message = party.nodes[index].host + " has no usable NIC on this rail"});
  }
  return judgement.findings.empty();
}

std::string first_message(const std::vector<Finding>& findings) {
  const auto worst = std::ranges::min_element(
      findings, {}, [](const Finding& finding) { return std::pair(finding.severity, !finding.node); });
  return worst == findings.end() ? "it could not be run" : (worst->node ? *worst->node + ": " : "") + worst->message;
}

}  // namespace

RoundRunner::RoundRunner(Journal& journal, const judge::Examiner& examiner, Venue& venue, double round_seconds)
    : journal_(journal), examiner_(examiner), venue_(venue), round_seconds_(round_seconds) {
  counters_ = cluster::read_counters(venue.fleet, agents());
}

std::vector<std::size_t> RoundRunner::agents() const {
  std::vector<std::size_t> agents;
  for (const Subject& subject : journal_.cohort.subjects) {
    if (subject.absence.empty()) agents.push_back(subject.agent);
  }
  return agents;
}

void RoundRunner::prepare(Attempt& attempt) const {
  const Cohort& cohort = journal_.cohort;
  const search::Trial& trial = attempt.trial;
  attempt.check = trial.rail ? cohort.rail_check : cohort.check;
  if (trial.purpose == TrialPurpose::alone && cohort.check->engine == Engine::nccl)
    attempt.check = &default_nccl_check();
  attempt.party = party_of(cohort, trial.nodes);
  if (trial.rail && !narrow_to_rail(cohort, trial, attempt.party, attempt.judgement)) return;
  if (attempt.check->engine == Engine::nccl) attempt.judgement.add(plan::find_missing_gpus(attempt.party.nodes));
  if (attempt.judgement.has_error()) return;

  Settings settings = cohort.settings;
  if (attempt.check->engine != cohort.check->engine) {
    // Host memory is no place for a GPU's size.
    settings.min_bytes = settings.max_bytes = std::min<std::uint64_t>(*settings.max_bytes, 64U << 20U);
  }
  // A long ring cuts a pair's size into pieces too small to fill the links, so it goes on to the size of `run`.
  if (trial.purpose == TrialPurpose::together && settings.max_bytes == derived_floor_from_bytes)
    settings.max_bytes.reset();
  if (attempt.check->engine == Engine::host && (trial.nodes.size() == 1 || attempt.check != cohort.check))
    settings.ranks_per_node.reset();
  try {
    attempt.planned = plan::plan_check({*attempt.check,
                                        attempt.party.nodes,
                                        attempt.party.selection,
                                        {},
                                        settings,
                                        {},
                                        examiner_.references(),
                                        venue_.one_machine && !trial.rail,
                                        random_hex(16)})
                          .front();
  } catch (const Error& error) {
    if (error.id() == "plugin.failed"_id) throw;  // no fault of these nodes
    attempt.planned.findings.push_back({.id = error.id(), .message = error.what(), .remedy = error.remedy()});
  }
  attempt.judgement.add(attempt.planned.findings);
  if (!attempt.planned.job) return;
  attempt.planned.job->staged = venue_.staged;
  attempt.job = *attempt.planned.job;
  for (Job::Rank& rank : attempt.job.ranks) rank.node = cohort.subjects[trial.nodes[rank.node]].agent;
}

void RoundRunner::measure(std::deque<Attempt>& attempts) {
  // A soak's logs would fill the disk, and its findings quote what matters.
  Archive discard("");
  Archive& archive = attempts.front().trial.purpose == TrialPurpose::soak ? discard : venue_.archive;
  std::vector<cluster::HeardJob> jobs;
  for (Attempt& attempt : attempts) {
    if (!attempt.planned.job) continue;
    // The search judges the speed.
    judge::Claim claim{
        attempt.check, attempt.party.selection.plugin, attempt.party.selection.named(), {.stated = Floor()}, true};
    claim.floors.derived = attempt.planned.floors.derived;
    if (attempt.check == &default_nccl_check()) claim.named = false;
    const std::string folder = "round-" + std::to_string(number_) + "/" + std::to_string(jobs.size() + 1);
    attempt.witness.emplace(attempt.job, venue_.fleet, claim, examiner_, archive, folder);
    jobs.push_back({attempt.job, attempt.witness->listener()});
  }
  const auto records = cluster::run_jobs(venue_.fleet, jobs, std::min(venue_.deadline, from_now(round_seconds_)));
  if (std::ranges::any_of(records, lost_a_rank) && venue_.was_cancelled()) venue_.fleet.interrupt();
  cut_short_ = venue_.fleet.interrupted() || Clock::now() >= venue_.deadline;
  auto record = records.begin();
  for (Attempt& attempt : attempts) {
    if (!attempt.witness) continue;
    attempt.judgement = attempt.witness->testify(*record++, nullptr, journal_.cohort.hardware);
    for (Finding& finding : attempt.judgement.findings) {
      if (finding.id == "run.timeout"_id)
        finding.remedy = "If it was only slow, raise --round-timeout or lower --max-bytes.";
    }
    describe_nodes(attempt.party.nodes, attempt.party.selection, attempt.planned, attempt.judgement.check);
  }
  archive.seal();
}

// Returns the nodes on which a link went down.
std::set<Node> RoundRunner::count_traffic(std::deque<Attempt>& attempts) {
  const Cohort& cohort = journal_.cohort;
  cluster::CounterReading now = cluster::read_counters(venue_.fleet, agents(), counters_);
  for (Attempt& attempt : attempts) {
    if (!crosses_nics(*attempt.check, attempt.party.selection, attempt.planned)) continue;
    cluster::CounterReading before;
    cluster::CounterReading after;
    for (std::size_t index = 0; index < attempt.trial.nodes.size(); ++index) {
      before[index] = counters_[cohort.subjects[attempt.trial.nodes[index]].agent];
      after[index] = now[cohort.subjects[attempt.trial.nodes[index]].agent];
    }
    add_counter_proof(attempt.party.nodes, attempt.party.selection, attempt.planned, before, after, attempt.judgement);
  }
  std::set<Node> flapped;
  for (Node node = 0; node < cohort.subjects.size(); ++node) {
    const Subject& subject = cohort.subjects[node];
    if (note_counters(subject, cohort.selection.plugin->description().counters, counters_[subject.agent],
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
    const Subject& subject = journal_.cohort.subjects[node];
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
  for (Node node = 0; node < journal_.field.members.size() && !venue_.fleet.interrupted(); ++node) {
    Subject& subject = journal_.cohort.subjects[node];
    if (!subject.absence.empty() || venue_.fleet.loss(subject.agent).empty()) continue;
    subject.absence = "it was lost in round " + std::to_string(number_) + ": " + venue_.fleet.loss(subject.agent);
    journal_.field.members[node].present = false;
  }
  for (Attempt& attempt : attempts) note(attempt, flapped);
}

}  // namespace fabricgate::workflow
