// A test by pairs. It is the search of `localize`, so the same rules decide which node is to blame.
#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "workflow/accept/tests.hpp"
#include "workflow/localize/conclusion.hpp"
#include "workflow/localize/steps.hpp"

namespace fabricgate::workflow::accept {
namespace {

using search::Node;

// With no stated limit, a pair fails at this many times the median latency. Distance in the fabric explains far less.
constexpr double latency_multiple = 5;

class PairTest {
 public:
  explicit PairTest(const TestRun& run) : run_(run), test_(run.test), journal_(run.rig.journal()) {}

  TestOutcome run() {
    const bool is_main = test_.stage == Stage::pairs;
    set_floor();
    run_search(journal_, run_.rig.rounds(),
               {.brief = !is_main,
                .finds_parts = test_.runs_plain_pairs(),
                .earlier_paths = test_.rail || test_.stage == Stage::soak ? std::vector<FailingPath>()
                                                                          : run_.ledger.acceptance().retest.paths,
                .soak_seconds = run_.soak_seconds,
                .before_round = [this](const search::Round& round,
                                       const std::string&) { run_.before_round(round, [this] { return conclude(); }); },
                .after_round =
                    [this] {
                      if (measures_latency()) grade_latency();
                      set_floor();
                      run_.after_round();
                    }});
    return conclude();
  }

 private:
  bool measures_latency() const { return test_.stage == Stage::latency; }

  void set_floor() {
    std::optional<Floor> floor = measures_latency() ? std::nullopt : run_.rig.floor_for(2, run_.ledger);
    const std::optional<double> earlier_gbs = run_.ledger.acceptance().retest.least_gbs;
    // On GPUs, a missing floor must still leave the run undecided.
    if (!floor && earlier_gbs && test_.runs_plain_pairs() && journal_.node_group.check->engine == Engine::host)
      floor = {.gbs = *earlier_gbs,
               .origin = FloorOrigin::derived,
               .arithmetic = "the threshold that rejected a node before"};
    // Latency has a limit instead. A rail needs no floor of its own once the pairs on all the NICs have been judged.
    if (!floor && (measures_latency() || (test_.rail && run_.ledger.found().typical_gbs))) floor = Floor();
    journal_.node_group.floor = floor;
    journal_.testbed.floor_gbs = floor ? std::optional(floor->gbs) : std::nullopt;
  }

  std::optional<double> latency_of(std::size_t reading) const {
    const CheckResult* check = run_.rig.measured(reading);
    return check != nullptr && check->latency ? std::optional(check->latency->time_us) : std::nullopt;
  }

  // The search compares rates. So a pair within the limit gets the rate 1, and any other has failed.
  void grade_latency() {
    if (const auto& stated = run_.rig.request().recipe.accept.max_latency_us) latency_limit_ = stated->value;
    std::vector<double> all;
    for (std::size_t index = 0; index < journal_.readings.size() && !latency_limit_; ++index) {
      if (const std::optional<double> latency = latency_of(index)) all.push_back(*latency);
    }
    if (!all.empty()) latency_limit_ = latency_multiple * median(all);
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      search::Reading& reading = journal_.readings[index];
      if (reading.ending != TrialOutcome::measured) continue;
      const std::optional<double> latency = latency_of(index);
      reading.busbw_gbs = 1;
      reading.cpu_bound = false;
      if (latency && latency <= latency_limit_) continue;
      reading.ending = latency ? TrialOutcome::failed : TrialOutcome::unsure;
      journal_.details[index].reason = latency ? fmt::format("the latency was {} us, above the limit of {} us",
                                                             format_figure(*latency), format_figure(*latency_limit_))
                                               : "the run gave no latency";
    }
  }

  // Each node's best figure in the pairs that classified it.
  std::map<Node, double> best_figures() const {
    std::map<Node, double> best;
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const search::Reading& reading = journal_.readings[index];
      const CheckResult* check = run_.rig.measured(index);
      if (reading.trial.purpose != TrialPurpose::node || check == nullptr) continue;
      const std::optional<double> figure = measures_latency() ? latency_of(index) : check->busbw_gbs;
      for (const Node node : figure ? reading.trial.nodes : std::vector<Node>()) {
        double& kept = best.try_emplace(node, *figure).first->second;
        kept = measures_latency() ? std::min(kept, *figure) : std::max(kept, *figure);
      }
    }
    return best;
  }

  void describe_trials(std::vector<TrialResult>& trials) const {
    if (test_.runs_plain_pairs()) return;
    const std::string check = summarize_figures(run_, 2, {}).check;
    for (std::size_t index = 0; index < trials.size(); ++index) {
      trials[index].check = check;
      if (!measures_latency()) continue;
      trials[index].busbw_gbs.reset();
      trials[index].latency_us = latency_of(index);
    }
  }

  // The search names a part by testing an all-reduce on each NIC. The other tests name the part that they isolate.
  void rewrite_ticket(Node node, const Localization& found, FaultyNode& fault) const {
    const Subject& subject = run_.rig.subject(node);
    const std::optional<Nic> nic = test_.rail ? subject.rails[*test_.rail] : std::nullopt;
    fault.part = nic ? NodePart::nic : test_.stage == Stage::cliques ? NodePart::inside : NodePart::unknown;
    fault.nic = nic ? std::optional(nic->name) : std::nullopt;
    fault.pci = nic && !nic->pci.empty() ? std::optional(nic->pci) : std::nullopt;
    fault.rails.clear();
    if (measures_latency()) fault.busbw_gbs.reset();
    FaultEvidence evidence{.summary = fmt::format("failed {} with {}",
                                                  measures_latency() ? "the test of latency" : describe_operation(run_),
                                                  counted(fault.failed_with.size(), "healthy partner"))};
    for (const std::string& partner : fault.failed_with) {
      const auto trial = std::ranges::find_if(found.trials, [&](const TrialResult& each) {
        return has(each.nodes, fault.node) && has(each.nodes, partner) && each.ending != TrialOutcome::unsure;
      });
      if (trial == found.trials.end() || evidence.lines.size() == 3) continue;
      evidence.lines.push_back(
          trial->busbw_gbs
              ? fmt::format("With healthy node {}, it reached {} GB/s; a healthy pair reaches {} GB/s.", partner,
                            format_figure(*trial->busbw_gbs), format_figure(found.typical_gbs.value_or(0)))
              : fmt::format("With healthy node {}, it failed: {}.", partner, trial->reason.value_or("")));
    }
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      if (has(journal_.readings[index].trial.nodes, node))
        add_trial_errors(journal_.details[index], fault.node, evidence);
    }
    evidence.lines.push_back(method_line(run_));
    evidence.engine = journal_.node_group.check->engine;
    write_ticket(subject, evidence, fault);
  }

  // The ledger words the findings about rejected and undecided nodes itself.
  std::vector<Finding> findings_to_keep(std::vector<Finding> findings) const {
    std::erase_if(findings, [&](const Finding& finding) {
      const bool repeats_pairs =
          finding.severity == Severity::info && finding.id.starts_with("speed.") && test_.stage != Stage::pairs;
      return repeats_pairs || has(std::array{"localize.node"_id, "localize.intermittent"_id, "localize.undecided"_id,
                                             "localize.absent"_id},
                                  finding.id);
    });
    for (Finding& finding : findings) {
      if (!test_.runs_plain_pairs() && !finding.node && finding.id.starts_with("localize."))
        finding.message =
            "in " + (measures_latency() ? "the test of latency" : describe_operation(run_)) + ", " + finding.message;
    }
    return findings;
  }

  void set_limit(const Localization& found, TestFigures& figures) const {
    if (measures_latency()) {
      const auto& stated = run_.rig.request().recipe.accept.max_latency_us;
      figures.unit = "us";
      figures.limit = latency_limit_;
      figures.limit_basis =
          stated ? "the recipe: from " + stated->origin : fmt::format("{} x the median pair", latency_multiple);
      return;
    }
    const std::optional<Floor>& floor = journal_.node_group.floor;
    const bool has_floor = floor && floor->gbs > 0;
    figures.limit = has_floor ? std::max(floor->gbs, found.slow_below_gbs.value_or(0)) : found.slow_below_gbs;
    if (has_floor && figures.limit == floor->gbs) {
      figures.limit_basis = basis_of(*floor);
    } else {
      figures.limit_basis =
          "the typical pair, less a margin for noise" +
          (has_floor ? ": above the floor of " + format_figure(floor->gbs) + " GB/s" : ", as there is no floor");
    }
  }

  std::vector<std::size_t> passing_readings(const Localization& found) const {
    std::vector<std::size_t> passing;
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const search::Reading& reading = journal_.readings[index];
      if (reading.trial.purpose == TrialPurpose::node && reading.busbw_gbs >= found.slow_below_gbs)
        passing.push_back(index);
    }
    return passing;
  }

  // Returns the nodes' figures.
  std::vector<double> describe_nodes(TestOutcome& outcome) const {
    Localization& found = outcome.found;
    const std::set<std::string> healthy(found.healthy.begin(), found.healthy.end());
    const bool unjudged = !journal_.node_group.floor && journal_.node_group.check->engine == Engine::nccl;
    std::map<std::string, std::optional<double>> soaked;
    for (const SoakedNode& node : found.soak ? found.soak->nodes : std::vector<SoakedNode>())
      soaked[node.node] = node.median_gbs;
    const std::map<Node, double> best = best_figures();
    std::vector<double> values;
    for (Node node = 0; node < journal_.testbed.nodes.size(); ++node) {
      if (run_.rig.subject(node).dropped) continue;
      const std::string& name = run_.rig.name(node);
      NodeOutcome& each =
          outcome.nodes.emplace_back(NodeOutcome{.node = name, .result = {.stage = std::string(name_of(test_.stage))}});
      if (healthy.contains(name) && !unjudged) each.result.verdict = Verdict::pass;
      if (healthy.contains(name) && unjudged)
        each.reason = "the node is as fast as the others, but there is no floor to judge them by";
      std::optional<double> figure = best.contains(node) ? std::optional(best.at(node)) : std::nullopt;
      if (soaked.contains(name)) figure = soaked.at(name);
      if (test_.collective == Collective::all_reduce)
        (measures_latency() ? each.result.latency_us : each.result.busbw_gbs) = figure;
      if (figure) values.push_back(*figure);
      const auto fault = std::ranges::find(found.faulty, name, &FaultyNode::node);
      if (fault != found.faulty.end() && !test_.runs_plain_pairs() && !fault->intermittent)
        rewrite_ticket(node, found, *fault);
    }
    return values;
  }

  TestOutcome conclude() const {
    Conclusion conclusion = conclude_search(journal_, {.soak_seconds = run_.soak_seconds});
    TestOutcome outcome{.finished = !journal_.cut_short, .found = std::move(conclusion.localization)};
    describe_trials(outcome.found.trials);
    // A dip leaves no node in doubt, so only its finding carries it through an interruption.
    const auto is_dip = [](const Finding& finding) { return finding.id == "localize.dip"_id; };
    std::ranges::copy_if(conclusion.result.findings, std::back_inserter(outcome.findings), is_dip);
    if (!outcome.finished) return outcome;
    TestFigures& figures = outcome.figures.emplace(summarize_figures(run_, 2, describe_nodes(outcome)));
    std::set<std::vector<Node>> pairs;
    for (const search::Reading& reading : journal_.readings) {
      if (reading.trial.nodes.size() == 2) pairs.insert(reading.trial.nodes);
    }
    figures.groups = static_cast<int>(pairs.size());
    const bool dipped_before = std::ranges::any_of(run_.ledger.checkpoint().findings, is_dip);
    figures.verdict = std::max(conclusion.result.verdict, dipped_before ? Verdict::inconclusive : Verdict::pass);
    set_limit(outcome.found, figures);
    outcome.findings = findings_to_keep(std::move(conclusion.result.findings));
    outcome.baseline = baseline_from(run_, passing_readings(outcome.found));
    if (test_.runs_plain_pairs()) outcome.fastest_pair = std::move(conclusion.result.checks.front());
    return outcome;
  }

  const TestRun& run_;
  const Test& test_;
  Journal& journal_;
  std::optional<double> latency_limit_;
};

}  // namespace

TestOutcome run_pair_test(const TestRun& run) {
  return PairTest(run).run();
}

}  // namespace fabricgate::workflow::accept
