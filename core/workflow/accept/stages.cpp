#include "workflow/accept/stages.hpp"

#include <cmath>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "plan/readiness.hpp"
#include "workflow/accept/inventory.hpp"
#include "workflow/accept/links.hpp"
#include "workflow/accept/tests.hpp"
#include "workflow/localize/setup.hpp"

namespace fabricgate::workflow::accept {
namespace {

constexpr std::size_t rounds_to_time = 9;

double seconds_between(Clock::time_point from, Clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

class StageRunner {
 public:
  StageRunner(Rig& rig, Ledger& ledger, const Options& options, Plan plan)
      : rig_(rig), ledger_(ledger), options_(options), plan_(std::move(plan)) {}

  std::optional<Finding> run() {
    for (std::size_t index = 0; index < spellings(Stage()).size(); ++index) {
      const auto stage = static_cast<Stage>(index);
      const std::vector<StageResult>& listed = ledger_.acceptance().stages;
      if (std::ranges::count(listed, name_of(stage), &StageResult::name) == 0 || ledger_.stage(stage).finished)
        continue;
      if (!run_stage(stage)) return rig_.rounds().reason_to_stop();
    }
    return std::nullopt;
  }

 private:
  bool is_finished(const Test& test) const { return has(ledger_.checkpoint().finished_tests, test.id()); }

  // Empty if the test can run.
  std::string obstacle_to(const Test& test) const {
    const std::vector<search::Node> members = rig_.members();
    if (members.size() < (test.runs_nodes_alone() ? 1 : 2))
      return members.empty() ? "no node is left" : "it needs two nodes, and has only " + rig_.name(members.front());
    const auto is_clear = [&](search::Node node) { return !ledger_.is_suspect(rig_.name(node)); };
    if (test.kind == Test::Kind::groups && !test.runs_nodes_alone() && std::ranges::count_if(members, is_clear) < 2)
      return "fewer than two nodes have passed the tests before it";
    return "";
  }

  // Returns false if the run must stop.
  bool run_stage(Stage stage) {
    const auto planned = std::ranges::find(plan_.stages, stage, &PlannedStage::stage);
    std::string obstacle = planned == plan_.stages.end() ? "the nodes no longer have what it tests" : planned->obstacle;
    for (std::size_t index = 0; obstacle.empty() && index < planned->tests.size(); ++index) {
      const Test& test = planned->tests[index];
      if (is_finished(test)) continue;
      obstacle = obstacle_to(test);
      if (obstacle.empty() && !run_test(test)) return false;
    }
    if (obstacle.empty()) {
      ledger_.finish(stage);
      return true;
    }
    const std::string outcome = (ledger_.stage(stage).rounds == 0 ? "could not run" : "could not run all its tests") +
                                (", because " + obstacle);
    ledger_.finish(stage, Verdict::inconclusive, "it " + outcome);
    ledger_.add({{.id = "accept.not-run"_id,
                  .severity = Severity::warning,
                  .message = "the stage " + std::string(name_of(stage)) + " " + outcome}});
    return true;
  }

  bool run_test(const Test& test) {
    rig_.set_up(test);
    const int rounds_before = rig_.rounds().rounds();
    std::vector<std::size_t> flaps_seen;
    const auto before_round = [&](const search::Round& round, const std::function<TestOutcome()>& so_far) {
      Ledger snapshot = ledger_;
      snapshot.add(test, so_far());
      options_.save(std::move(snapshot));
      announce(test, round, rig_.rounds().rounds() - rounds_before);
    };
    const auto after_round = [&] {
      ledger_.checkpoint().rounds = rig_.rounds().rounds();
      ++ledger_.stage(test.stage).rounds;
      if (round_seconds_.size() == rounds_to_time) round_seconds_.erase(round_seconds_.begin());
      round_seconds_.push_back(charge_time(test.stage));
      judge_link_flaps(test.stage, rig_, ledger_, flaps_seen);
    };
    const TestRun run{.test = test,
                      .rig = rig_,
                      .ledger = ledger_,
                      .soak_seconds = test.stage == Stage::soak ? std::optional(soak_to_run()) : std::nullopt,
                      .before_round = before_round,
                      .after_round = after_round};
    TestOutcome outcome = test.kind == Test::Kind::pairs ? run_pair_test(run) : run_group_test(run);
    const bool finished = outcome.finished;
    ledger_.add(test, std::move(outcome));
    if (finished) drop_nodes(test.stage);
    charge_time(test.stage);
    return finished;
  }

  // A soak that is resumed still runs one round, so that every node has passed in it.
  double soak_to_run() const {
    return std::max(options_.soak_seconds.value_or(0) - ledger_.checkpoint().soaked_seconds, 0.5);
  }

  void drop_nodes(Stage stage) {
    // A loopback cannot tell which NIC is at fault, so the nodes that failed it stay for the pairs, which can.
    if (stage == Stage::loopback && rig_.journal().testbed.rails > 1 &&
        std::ranges::count(plan_.stages, Stage::pairs, &PlannedStage::stage) != 0)
      return;
    for (search::Node node = 0; node < rig_.journal().testbed.nodes.size(); ++node) {
      const Subject& subject = rig_.subject(node);
      const std::string& name = rig_.name(node);
      if (subject.dropped || (subject.absence.empty() && !ledger_.is_rejected(name))) continue;
      rig_.drop(node);
      ledger_.suspect(stage, doubt_until_fixed(name, subject.absence));
    }
  }

  // Returns the time since the last call.
  double charge_time(Stage stage) {
    const Clock::time_point now = Clock::now();
    const double seconds = seconds_between(std::exchange(charged_until_, now), now);
    ledger_.stage(stage).seconds += seconds;
    return seconds;
  }

  // Once a round has run, the measured time replaces the plan's estimate.
  double seconds_left(const Test& current, int rounds_done) const {
    double seconds = 0;
    for (const PlannedStage& planned : plan_.stages) {
      for (const Test& test : planned.tests) {
        if (is_finished(test) || ledger_.stage(planned.stage).finished) continue;
        const double round_seconds = round_seconds_.empty() ? test.round_seconds : median(round_seconds_);
        const bool soaks = test.stage == Stage::soak;
        seconds +=
            round_seconds * (&test == &current ? std::max(test.rounds - rounds_done, soaks ? 0 : 1) : test.rounds);
        if (soaks)
          seconds += std::max(soak_to_run() - (&test == &current ? rig_.journal().soak_seconds.value_or(0) : 0),
                              round_seconds);
      }
    }
    return seconds < 120 ? std::ceil(seconds) : 60 * std::round(seconds / 60);
  }

  void announce(const Test& test, const search::Round& round, int rounds_done) const {
    const std::vector<StageResult>& stages = ledger_.acceptance().stages;
    const std::size_t size = round.back().nodes.size();
    const std::string who = size == 1   ? counted(round.size(), "node")
                            : size == 2 ? counted(round.size(), "pair")
                                        : fmt::format("{} of {}{} nodes", counted(round.size(), "group"),
                                                      round.front().nodes.size() == size ? "" : "about ", size);
    const std::size_t rejected = ledger_.found().faulty.size();
    options_.announce(
        fmt::format("stage {} of {} ({}), round {}: {} on {}{}; about {} left",
                    std::ranges::find(stages, name_of(test.stage), &StageResult::name) - stages.begin() + 1,
                    stages.size(), name_of(test.stage), rig_.rounds().rounds() + 1, traits_of(test.collective).words,
                    who, rejected == 0 ? "" : fmt::format("; {} rejected", counted(rejected, "node")),
                    format_duration(seconds_left(test, rounds_done))));
  }

  Rig& rig_;
  Ledger& ledger_;
  const Options& options_;
  Plan plan_;
  std::vector<double> round_seconds_;  // of this attempt's latest rounds
  Clock::time_point charged_until_ = Clock::now();
};

Plan plan_for(const Rig& rig, const Options& options) {
  const Journal& journal = rig.journal();
  return plan_stages({.testbed = journal.testbed,
                      .layout = journal.layout,
                      .engine = journal.node_group.check->engine,
                      .ranks_per_node = rig.ranks_per_node(),
                      .largest_clique = rig.largest_clique(),
                      .needs_cliques = options.needs_cliques},
                     rig.request().recipe.accept, options.soak_seconds);
}

Finding as_obstacle(const Finding& error) {
  return {.id = "accept.not-run"_id,
          .severity = Severity::warning,
          .message =
              "no stage could run: " + error.message + (error.id == "accept.not-run"_id ? "" : " (" + error.id + ")"),
          .remedy = error.remedy + (error.remedy.empty() ? "" : " ") + "Then continue with --from and this result."};
}

// A node that misses a resumed run stays undecided. A passing outage must not cost the finished stages that way.
void refuse_outage(const std::set<std::string>& answered, Ledger& ledger) {
  std::vector<std::string> absent;
  std::size_t expected = 0;
  for (const NodeDecision& node : ledger.acceptance().nodes) {
    if (ledger.is_rejected(node.name)) continue;
    ++expected;
    if (!answered.contains(node.name)) absent.push_back(node.name);
  }
  if (2 * absent.size() <= expected) return;
  throw Error("accept.not-run"_id,
              "the run was not resumed, because most of its nodes did not answer: " + fold_hosts(absent),
              "Bring them back, then give the same command again.");
}

}  // namespace

std::optional<Finding> run_stages(plan::Request request, const judge::Judge& judge, RunContext& context,
                                  const Options& options, Ledger& ledger) {
  const Clock::time_point began = Clock::now();
  if (const auto error = std::ranges::find_if(context.launch_findings, is_error);
      error != context.launch_findings.end())
    return as_obstacle(*error);
  context.thorough = true;
  std::vector<Subject> subjects = gather_subjects(request, context);
  for (const Subject& subject : subjects) ledger.enlist(subject.facts.host);
  if (std::optional<Finding> interruption = find_interruption(context)) return interruption;

  const bool has_gpus =
      std::ranges::any_of(subjects, [](const Subject& subject) { return plan::has_gpu(subject.facts); });
  const Engine engine = request.engine.value_or(has_gpus || options.needs_cliques ? Engine::nccl : Engine::host);
  request.checks = {check_for(default_nccl_check().fabric_class, engine)};
  InventoryCheck inventory = check_inventory(request, subjects, context.staged);
  const bool is_first_inventory = !ledger.stage(Stage::inventory).finished;
  if (!is_first_inventory) refuse_outage(inventory.answered, ledger);
  Rig rig(request, judge, context, std::move(subjects));
  Journal& journal = rig.journal();
  refuse_unknown_nics(journal.node_group);
  if (journal.node_group.selection.tied) {
    const Finding& tie = *std::ranges::find_if(journal.node_group.findings, is_error);
    throw Error(tie.id, tie.message, tie.remedy);
  }
  set_up_testbed(options.by_domain ? layout_of_domains(request, journal.node_group) : options.layout, journal);
  const config::Plugin* fabric = journal.node_group.selection.plugin;
  const Method method{.check = request.checks.front()->name, .fabric = fabric == nullptr ? "" : fabric->name()};
  if (options.earlier && fabric != nullptr) require_same_method(*options.earlier, method);

  const InventoryOutcome outcome = judge_inventory(std::move(inventory), rig, ledger);
  if (outcome.obstacle) return as_obstacle(*outcome.obstacle);
  if (!ledger.found().method) ledger.found().method = method;
  if (!journal.layout.switches.empty()) ledger.found().topology = journal.layout;
  for (Doubt& doubt : rig.find_cliques()) ledger.suspect(Stage::inventory, std::move(doubt));
  Plan plan = plan_for(rig, options);
  // Only now, because a run whose listed stages have all finished is complete.
  ledger.adopt(plan);
  ledger.finish(Stage::inventory, outcome.at_best);
  if (is_first_inventory) ledger.stage(Stage::inventory).seconds = seconds_between(began, Clock::now());
  rig.start(options.round_seconds, ledger.checkpoint().rounds);
  return StageRunner(rig, ledger, options, std::move(plan)).run();
}

}  // namespace fabricgate::workflow::accept
