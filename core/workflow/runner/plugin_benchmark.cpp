#include "workflow/runner/plugin_benchmark.hpp"

#include "base/error.hpp"
#include "base/text/plain_text.hpp"
#include "cluster/fleet/causes.hpp"
#include "cluster/fleet/coordinator.hpp"
#include "fabricgate/shell.hpp"
#include "fabricgate/text.hpp"
#include "judge/verdict/benchmark.hpp"
#include "plan/floor.hpp"
#include "plan/inherited_env.hpp"
#include "plan/readiness.hpp"
#include "plan/selection.hpp"
#include "workflow/runner/job_nodes.hpp"

namespace fabricgate::workflow {
namespace {

constexpr std::size_t longest_output = 16U << 20U;

void settle_ranks(std::optional<int> stated, BenchmarkTable& table) {
  if (!table.ranks) table.ranks = stated;
  if (!stated || !table.ranks || table.ranks == stated) return;
  table.findings.push_back({.id = "input.option"_id,
                            .severity = Severity::warning,
                            .message = "the output shows " + counted(*table.ranks, "rank") + ", so --ranks-per-node " +
                                       std::to_string(*stated) + " was ignored",
                            .remedy = "Leave out --ranks-per-node, or check that this is the right file."});
}

Judgement judge_and_compare(const BenchmarkTable& table, const std::string& text, const std::string& source,
                            judge::Criteria criteria, const plan::Request& request, bool staged) {
  criteria.floors = plan::stated_floors(request.settings.min_busbw, request.recipe, *criteria.check);
  const auto judge = [&] {
    Judgement judgement = judge::judge_benchmark(table, text, source, criteria);
    judgement.check.staged = staged;
    return judgement;
  };
  if (!request.baseline || table.rows.empty()) return judge();
  const judge::BaselineMatch baseline =
      judge::match_baseline(*request.baseline, criteria.check->name, judge::shape_of(judge().check));
  add_baseline_floors(baseline.entry, criteria.floors);
  Judgement judgement = judge();
  judge::compare_with_baseline(baseline, judgement);
  return judgement;
}

TrialRun plan_on_node(const TrialSetup& setup, std::size_t node) {
  const Settings& settings = setup.settings;
  const Selection& selection = setup.selection;
  const Description& fabric = selection.plugin->description();
  RankLaunch launch{.spec = {.engine = Engine::plugin}, .env = settings.env, .unset_env = fabric.unset_env};
  launch.env.insert(fabric.env.begin(), fabric.env.end());
  BenchmarkCommand command =
      selection.plugin->command({.node = setup.nodes[node],
                                 .detection = selection.on_nodes[node],
                                 .parameters = selection.choice.parameters,
                                 .env = env_seen_by(launch, plan::inherited_env(setup.nodes[node], fabric)),
                                 .min_bytes = settings.min_bytes,
                                 .max_bytes = settings.max_bytes,
                                 .iterations = settings.iterations,
                                 .ranks = settings.ranks_per_node});
  const std::vector<Finding>& detected = selection.on_nodes[node].findings;
  command.findings.insert(command.findings.begin(), detected.begin(), detected.end());
  for (const auto& [name, value] : command.env) launch.env[name] = value;
  launch.program = command.arguments;
  TrialRun trial{.setup = &setup, .planned = {.nodes = {node}}, .command = command};
  if (std::ranges::count(command.findings, Severity::error, &Finding::severity) == 0)
    trial.planned.job = Job{.ranks = {{node, launch}}};
  return trial;
}

// The finding names no node, because a program that fails or cannot start does not show that the node is faulty.
std::vector<Finding> find_failure(const BenchmarkCommand& command, const std::string& output,
                                  const cluster::JobRecord& record, const std::string& source) {
  const cluster::RankRecord& rank = record.ranks.front();
  if (rank.done) return {};
  if (!rank.ended_by_itself || record.ending == cluster::JobRecord::Ending::interruption)
    return cluster::find_causes(record);
  std::vector<std::string> words = command.arguments;
  for (std::string& word : words) word = shell_word(word);
  Finding finding{.id = "benchmark.failed"_id,
                  .message = "on " + rank.host + ", `" + join(words, " ") + "` " + rank.exit_description};
  const std::string_view trimmed = trim(output);
  if (!trimmed.empty()) {
    const auto line = static_cast<std::uint64_t>(std::count(output.data(), trimmed.data() + trimmed.size(), '\n'));
    finding.evidence = {{source, line + 1, std::string(trimmed.substr(trimmed.rfind('\n') + 1, 300))}};
  }
  return {finding};
}

// Attributes wrong sums to the node, because it ran alone. A slow run is not attributed to the node, because the cause
// may be noise or a wrong floor.
void attribute_findings(const std::string& host, std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    if (finding.id == "data.wrong"_id) finding.node = host;
    if (finding.id != "speed.below-floor"_id) continue;
    finding.message = "on " + host + ", " + finding.message;
    finding.remedy = "Run the check on that node again, and compare the result with the other nodes.";
  }
}

class OutputCollector : public Collector {
 public:
  OutputCollector(const TrialRun& trial, const plan::Request& request, bool staged, Archive& archive)
      : trial_(trial), request_(request), staged_(staged), archive_(archive) {}

  cluster::JobListener listener() override {
    return {.on_log = [this](int, std::string_view lines) {
      if (output_.size() < longest_output) output_ += lines;
    }};
  }

  Judgement finish(const cluster::JobRecord* record) override {
    const TrialSetup& setup = *trial_.setup;
    const BenchmarkCommand& command = *trial_.command;
    const std::string file = trial_.folder + "/output.log";
    const std::string text = plain_text(output_);
    BenchmarkTable table;
    if (record != nullptr) {
      archive_.append(file, output_);
      // No settings are passed, because the plugin already validated them when it built the command.
      const auto tables = setup.selection.plugin->read_output({text});
      if (!tables.empty()) table = tables.front();
      // Several tables mean that the ranks did not find each other, and that each ran alone.
      table.completed = table.completed && tables.size() == 1 && record->ranks.front().done;
      std::ranges::copy(find_failure(command, output_, *record, archive_.cite(file)),
                        std::back_inserter(table.findings));
    }
    table.findings.insert(table.findings.begin(), command.findings.begin(), command.findings.end());
    if (command.ranks > 0) table.ranks = command.ranks;
    table.link = command.link;
    const judge::Criteria criteria{.check = &setup.check, .fabric = setup.selection.plugin, .live = true};
    Judgement judgement = judge_and_compare(table, text, archive_.cite(file), criteria, request_, staged_);
    if (record == nullptr) judgement.check.source.reset();
    const std::string& host = setup.nodes[trial_.planned.nodes.front()].host;
    judgement.check.nodes = {
        {.name = host, .env = record != nullptr ? trial_.planned.job->ranks.front().launch.env : Env()}};
    attribute_findings(host, judgement.findings);
    return judgement;
  }

 private:
  const TrialRun& trial_;
  const plan::Request& request_;
  bool staged_;
  Archive& archive_;
  std::string output_;
};

}  // namespace

const Check* detected_benchmark(const plan::Request& request, const std::vector<NodeFacts>& nodes) {
  const bool left_open = request.checks.empty() && !request.engine && request.choices.overall().plugin == nullptr;
  // A plugin's benchmark is an all-reduce, and has no lanes.
  const bool suits = !request.settings.lanes &&
                     (request.collectives.empty() || request.collectives == std::vector{Collective::all_reduce});
  if (!left_open || !suits || std::ranges::any_of(nodes, plan::has_gpu)) return nullptr;
  for (const Check& check : all_checks()) {
    if (check.engine != Engine::plugin || nodes.empty()) continue;
    const Selection selection =
        plan::select_fabric(request.registry, check.fabric_class, request.choices.for_check(check), nodes, {});
    // Choose this check if any node has the plugin's devices, so that a node that has lost all its devices fails the
    // check.
    for (const Candidate& candidate : selection.candidates) {
      if (candidate.plugin->name() == check.plugin && std::ranges::any_of(candidate.on_nodes, &Detection::found))
        return &check;
    }
  }
  return nullptr;
}

std::vector<TrialRun> plan_plugin_benchmark(const TrialSetup& setup) {
  std::vector<TrialRun> trials(setup.nodes.size());
  for (std::size_t node = 0; node < trials.size(); ++node) trials[node] = plan_on_node(setup, node);
  return trials;
}

std::unique_ptr<Collector> collect_plugin_output(const TrialRun& trial, const plan::Request& request, bool staged,
                                                 Archive& archive) {
  return std::make_unique<OutputCollector>(trial, request, staged, archive);
}

std::vector<Judgement> examine_output(const std::string& output, const std::string& source,
                                      const plan::Request& request) {
  const std::string text = plain_text(output);
  for (const Check& check : all_checks()) {
    if (check.engine != Engine::plugin) continue;
    const config::Plugin& plugin = request.registry.find(check.plugin, check.name);
    const Choice chosen = request.choices.overall();
    const bool other_fabric = chosen.plugin != nullptr && chosen.plugin != &plugin && !has(request.checks, &check);
    std::vector<Judgement> judgements;
    for (BenchmarkTable& table : plugin.read_output({text, request.choices.parameters, request.settings.env})) {
      settle_ranks(request.settings.ranks_per_node, table);
      Judgement& judgement =
          judgements.emplace_back(judge_and_compare(table, text, source, {&check, &plugin}, request, false));
      judgement.check.selected_by = chosen.plugin == &plugin ? chosen.origin : "the log";
      if (!other_fabric) continue;
      judgement.check.fabric = chosen.plugin->name();
      judgement.check.selected_by = chosen.origin;
      judgement.check.transport.proof = Proof::disproven;
      judgement.findings.push_back(
          {.id = "transport.mismatch"_id,
           .message = chosen.origin + " asks for " + chosen.plugin->name() + ", but this is a run of " + check.name,
           .remedy = "Give a log of that fabric, or judge this one with --fabric " + plugin.name() + "."});
    }
    if (!judgements.empty()) return judgements;
  }
  return {};
}

}  // namespace fabricgate::workflow
