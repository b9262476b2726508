#include "workflow/gate/benchmark.hpp"

#include "base/error.hpp"
#include "base/text/saved_text.hpp"
#include "base/text/terminal_text.hpp"
#include "cluster/fleet/causes.hpp"
#include "cluster/fleet/coordinator.hpp"
#include "fabricgate/shell.hpp"
#include "fabricgate/text.hpp"
#include "judge/verdict/benchmark.hpp"
#include "plan/floor.hpp"
#include "plan/inherited_env.hpp"
#include "plan/readiness.hpp"
#include "plan/selection.hpp"

namespace fabricgate::workflow {
namespace {

constexpr std::size_t longest_output = 16U << 20U;

// Colour codes, and the NULs that network file systems leave, do not make a log binary.
std::string plain_text(std::string text) {
  std::erase(text, '\0');
  text = without_terminal_marks(std::move(text));
  std::erase_if(
      text, [](char letter) { return static_cast<unsigned char>(letter) < ' ' && !contains("\t\r\n", {&letter, 1}); });
  return clean_text(text).value_or(text);
}

void settle_ranks(std::optional<int> stated, BenchmarkTable& table) {
  if (!table.ranks) table.ranks = stated;
  if (!stated || !table.ranks || table.ranks == stated) return;
  table.findings.push_back({.id = "input.option"_id,
                            .severity = Severity::warning,
                            .message = "the output shows " + counted(*table.ranks, "rank") +
                                       ", and that was used in place of the " + std::to_string(*stated) + " stated",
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
  const BaselineCheck& baseline =
      judge::matching_check(*request.baseline, criteria.check->name, judge::shape_of(judge().check));
  add_baseline_floors(baseline, criteria.floors);
  Judgement judgement = judge();
  judge::compare_with_baseline(baseline, judgement);
  return judgement;
}

// One node's part.
struct NodeRun {
  std::size_t node = 0;
  BenchmarkCommand command;
  Job job;
  std::string output;
};

NodeRun prepare(const plan::Request& request, const Selection& selection, const NodeFacts& facts, std::size_t node) {
  const Settings& settings = request.settings;
  const Description& fabric = selection.plugin->description();
  RankLaunch launch{.spec = {.engine = Engine::plugin}, .env = settings.env, .unset_env = fabric.unset_env};
  launch.env.insert(fabric.env.begin(), fabric.env.end());
  Env seen = plan::inherited_env(facts, fabric);
  for (const std::string& pattern : fabric.unset_env)
    std::erase_if(seen, [&](const auto& entry) { return matches(pattern, entry.first); });
  for (const auto& [name, value] : launch.env) seen[name] = value;
  NodeRun node_run{node, selection.plugin->command({facts, selection.on_nodes[node], selection.choice.parameters, seen,
                                                    settings.min_bytes, settings.max_bytes, settings.iterations,
                                                    settings.ranks_per_node})};
  const std::vector<Finding>& detected = selection.on_nodes[node].findings;
  node_run.command.findings.insert(node_run.command.findings.begin(), detected.begin(), detected.end());
  for (const auto& [name, value] : node_run.command.env) launch.env[name] = value;
  launch.program = node_run.command.arguments;
  if (std::ranges::count(node_run.command.findings, Severity::error, &Finding::severity) == 0)
    node_run.job.ranks = {{node, launch}};
  return node_run;
}

// A program that cannot start, or says that it failed, is no evidence against the node.
std::vector<Finding> find_failure(const NodeRun& node_run, const cluster::JobRecord& record,
                                  const std::string& source) {
  const cluster::RankRecord& rank = record.ranks.front();
  if (rank.done) return {};
  if (!rank.ended_by_itself || record.ending == cluster::JobRecord::Ending::interruption)
    return cluster::find_causes(record);
  std::vector<std::string> words = node_run.command.arguments;
  for (std::string& word : words) word = shell_word(word);
  Finding finding{.id = "benchmark.failed"_id,
                  .message = "on " + rank.host + ", `" + join(words, " ") + "` " + rank.exit_words};
  const std::string_view output = trim(node_run.output);
  if (!output.empty()) {
    const auto line =
        static_cast<std::uint64_t>(std::count(node_run.output.data(), output.data() + output.size(), '\n'));
    finding.evidence = {{source, line + 1, std::string(output.substr(output.rfind('\n') + 1, 300))}};
  }
  return {finding};
}

Judgement conclude(const NodeRun& node_run, const cluster::JobRecord* record, const judge::Criteria& criteria,
                   const plan::Request& request, RunContext& context) {
  const std::string& host = context.fleet.name(node_run.node);
  const std::string file = std::to_string(context.archive.next_number()) + "-" + criteria.check->name + "/output.log";
  BenchmarkTable table;
  const Env env = record != nullptr ? node_run.job.ranks.front().launch.env : Env();
  const std::string text = plain_text(node_run.output);
  if (record != nullptr) {
    context.archive.append(file, node_run.output);
    // The command has had its say on the settings.
    const auto tables = criteria.fabric->read_output({text});
    if (!tables.empty()) table = tables.front();
    // Ranks that did not find each other each print a table, and none is of the run that was asked for.
    table.completed = table.completed && tables.size() == 1 && record->ranks.front().done;
    std::ranges::copy(find_failure(node_run, *record, context.archive.cite(file)), std::back_inserter(table.findings));
  }
  table.findings.insert(table.findings.begin(), node_run.command.findings.begin(), node_run.command.findings.end());
  if (node_run.command.ranks > 0) table.ranks = node_run.command.ranks;
  table.link = node_run.command.link;
  Judgement judgement = judge_and_compare(table, text, context.archive.cite(file), criteria, request, context.staged);
  if (record == nullptr) judgement.check.source.reset();
  judgement.check.nodes = {{.name = host, .env = env}};
  // It ran alone, so wrong sums are its own. One slow reading may be noise or the floor, and blames no node.
  for (Finding& finding : judgement.findings) {
    if (finding.id == "data.wrong"_id) finding.node = host;
    if (finding.id != "speed.below-floor"_id) continue;
    finding.message = "on " + host + ", " + finding.message;
    finding.remedy = "Run it there again, and compare it with the other nodes.";
  }
  return judgement;
}

}  // namespace

const Check* detected_benchmark(const plan::Request& request, const std::vector<NodeFacts>& nodes) {
  const bool left_open = request.checks.empty() && !request.engine && request.choices.overall().plugin == nullptr;
  if (!left_open || std::ranges::any_of(nodes, plan::has_gpu)) return nullptr;
  for (const Check& check : all_checks()) {
    if (check.engine != Engine::plugin || nodes.empty()) continue;
    const Selection selection =
        plan::select_fabric(request.registry, check.fabric_class, request.choices.for_check(check), nodes, {});
    // A node that has lost all its devices must fail this check, and not turn the run into another.
    for (const Candidate& candidate : selection.candidates) {
      if (candidate.plugin->name() == check.plugin && std::ranges::any_of(candidate.on_nodes, &Detection::found))
        return &check;
    }
  }
  return nullptr;
}

std::vector<Judgement> run_benchmark(const Check& check, const plan::Request& request, RunContext& context) {
  const std::vector<NodeFacts>& nodes = survey_once(request, context).nodes;
  Choice choice = request.choices.for_check(check);
  const std::string origin = choice.origin;
  if (choice.plugin == nullptr) choice.origin = "the check " + check.name;
  choice.plugin = &request.registry.find(check.plugin, check.name);
  const Selection selection =
      plan::select_fabric(request.registry, check.fabric_class, choice, nodes, request.settings.nics);
  if (selection.plugin == nullptr) {
    return {{.check = {.name = check.name, .fabric = check.plugin, .engine = check.engine, .staged = context.staged},
             .findings = selection.findings}};
  }
  std::deque<NodeRun> node_runs;
  std::vector<cluster::ListenedJob> jobs;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    NodeRun& node_run = node_runs.emplace_back(prepare(request, selection, nodes[node], node));
    const auto keep = [&node_run](int, std::string_view lines) {
      if (node_run.output.size() < longest_output) node_run.output += lines;
    };
    if (!node_run.job.ranks.empty()) jobs.push_back({node_run.job, {keep}});
  }
  context.progress(check.name + " on " + counted(jobs.size(), "node"));
  const std::vector<cluster::JobRecord> records = cluster::run_jobs(context.fleet, jobs, context.deadline);
  std::vector<Judgement> judgements;
  const cluster::JobRecord* record = records.data();
  for (const NodeRun& node_run : node_runs) {
    judgements.push_back(conclude(node_run, node_run.job.ranks.empty() ? nullptr : record++,
                                  {.check = &check, .fabric = selection.plugin, .live = true}, request, context));
    judgements.back().check.selected_by = origin;
  }
  context.archive.seal();
  return judgements;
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
