#include <unistd.h>

#include <filesystem>

#include "workflow/localize/localize.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "cli/options.hpp"
#include "cli/session.hpp"
#include "fabricgate/text.hpp"
#include "report/text/localization.hpp"
#include "workflow/localize/retest.hpp"

namespace fabricgate::cli {
namespace {

// A recipe may have several checks, and then its first is searched.
plan::Request read_search_request(const Invocation& invocation) {
  plan::Request request = read_request(invocation, false);
  if (invocation.arguments.list("check").size() > 1) Arguments::refuse("check", "a search is of one check");
  const Check& check = workflow::check_to_localize(request, true);
  if (!request.checks.empty()) request.checks = {&check};
  request.settings.hang_seconds = invocation.arguments.seconds("hang-timeout").value_or(60);
  return request;
}

// The launcher starts only the nodes that are tested again, under the names by which the user reaches them.
Arguments narrow_to_retest(const Arguments& arguments, workflow::SearchOptions& options) {
  const std::vector<std::string> given = read_nodes(arguments);
  std::map<std::string, std::string> logins;
  std::vector<std::string> reachable;
  for (const std::string& node : given) logins[reachable.emplace_back(node.substr(node.find('@') + 1))] = node;
  options.only = workflow::nodes_to_retest(*options.input.earlier, reachable);
  if (options.only.empty()) {
    Arguments::refuse("from", "nothing in " + *arguments.text("from") + " is faulty or undecided" +
                                  (given.empty() ? "" : " among the nodes given"));
  }
  if (options.input.launcher == "local") return arguments;
  std::vector<std::string> nodes;
  for (const std::string& node : options.only) nodes.push_back(given.empty() ? node : logins.at(node));
  return arguments.without("hostfile").without("num-nodes").with("nodes", fold_hosts(nodes, max_hosts));
}

void read_topology(const Arguments& arguments, cluster::Launcher& launcher, const cluster::Roster& roster,
                   workflow::SearchOptions& options) {
  const std::string source = arguments.text("topology").value_or(arguments.has("topology-label") ? "kubernetes" : "");
  const std::string word = lower(trim(source));
  if (arguments.has("topology-label") && word != "kubernetes")
    Arguments::refuse("topology-label", "it goes with --topology kubernetes");
  if ((word == "slurm" || word == "kubernetes") && word != options.input.launcher)
    Arguments::refuse("topology", word + " needs --launcher " + word + "; else give a file");
  if (word == "slurm") {
    options.layout = workflow::parse_slurm_layout(launcher.switch_listing(), "scontrol show topology");
  } else if (word == "kubernetes") {
    options.layout = workflow::layout_from_labels(roster.labels, arguments.list("topology-label"));
  } else if (word == "cliques") {
    options.by_domain = true;
  } else if (!source.empty()) {
    options.layout = workflow::read_layout(source);
  } else if (options.input.earlier) {
    options.layout = options.input.earlier->topology;
  }
}

// All that can be wrong with the nodes and their topology shows in a preview.
Conclusion check_plan(const Arguments& arguments, const plan::Request& part, const cluster::Roster& roster,
                      const workflow::SearchOptions& options) {
  if (roster.nodes.empty() && arguments.has("dry-run"))
    Arguments::refuse("dry-run", "the scheduler has yet to choose the nodes, so name them with --nodes");
  Conclusion plan = workflow::preview(part, roster.nodes, options);
  if (!roster.nodes.empty() && plan.localization.undecided.size() < 2) {
    throw Error("input.nodes"_id,
                "localize compares nodes, and has only " + counted(plan.localization.undecided.size(), "node"),
                "Give it three or more with --launcher and --nodes. For one node, use `fabricgate run`.");
  }
  return plan;
}

// The earlier result stays until there is something to put in its place.
class Saver {
 public:
  explicit Saver(std::optional<std::string> out) : out_(std::move(out)) {}

  void save(const Conclusion& conclusion) try {
    if (!out_) return;
    if (!std::exchange(began_, true)) retire_result(*out_);
    replace_file(*out_ + "/result.json", report::json_localization(conclusion));
    replace_file(*out_ + "/healthy.txt",
                 join(conclusion.localization.healthy, "\n") + (conclusion.localization.healthy.empty() ? "" : "\n"));
    failure.reset();
  } catch (const Error& error) {
    failure = error;
  }

  std::optional<Error> failure;  // it does not stop the search

 private:
  std::optional<std::string> out_;
  bool began_ = false;
};

// A recipe or a baseline that is given now speaks for itself.
Arguments inherit_method(Arguments arguments, const Localization& earlier) {
  const Arguments given = arguments;
  for (const auto& [flag, value] : workflow::inherited_flags(earlier)) {
    const bool replaced = (flag == "min-busbw" && (given.has("baseline") || given.has("recipe"))) ||
                          (flag == "check" && given.has("engine")) ||
                          (flag == "fabric" && !environment_value("AICR_NCCL_FABRIC").empty());
    if (!given.has(flag) && !replaced) arguments = arguments.with(flag, value);
  }
  return arguments;
}

// A node that had less than was expected must not be cleared by a retest that expects nothing.
std::map<std::string, std::string> expectation_flags(const Arguments& arguments, const config::Recipe& recipe) {
  std::map<std::string, std::string> flags;
  const Expectation& expect = recipe.expect;
  if (expect.gpus || expect.gpu_model || expect.nics || expect.network_gbps || expect.driver || expect.firmware ||
      expect.nccl)
    flags["recipe"] = std::filesystem::absolute(recipe.path);
  if (const auto path = arguments.text("platforms")) flags["platforms"] = std::filesystem::absolute(*path);
  if (const auto gbps = arguments.text("line-rate")) flags["line-rate"] = *gbps;
  return flags;
}

Reply perform_localize(Invocation invocation) {
  std::optional<Localization> earlier;
  if (const auto from = invocation.arguments.text("from")) {
    earlier = workflow::read_localization(*from);
    invocation.arguments = inherit_method(invocation.arguments, *earlier);
  }
  constexpr double default_timeout_seconds = 2 * 3600;
  const Arguments& arguments = invocation.arguments;
  const plan::Request request = read_search_request(invocation);
  const bool dry_run = arguments.has("dry-run");
  workflow::SearchOptions options{.soak_seconds = arguments.seconds("soak"),
                                  .input = {launcher_name(arguments), earlier, arguments.seconds("soak")}};
  options.round_seconds = arguments.seconds("round-timeout").value_or(options.round_seconds);
  if (options.soak_seconds && arguments.has("timeout") && arguments.seconds("timeout") <= options.soak_seconds)
    Arguments::refuse("timeout", "it must be longer than --soak");
  Invocation narrowed = invocation;
  if (options.input.earlier) narrowed.arguments = narrow_to_retest(arguments, options);
  if (dry_run) narrowed.arguments = narrowed.arguments.without("out");
  Saver saver(narrowed.arguments.text("out"));
  const judge::Judge judge = installed_judge(invocation, request);

  Conclusion conclusion;
  options.save = [&](const Conclusion& so_far) {
    conclusion = so_far;
    Conclusion signed_copy = so_far;
    signed_copy.localization.expected_by = expectation_flags(arguments, request.recipe);
    invocation.sign(signed_copy.result);
    saver.save(signed_copy);
  };
  const auto prepare = [&](cluster::Launcher& launcher, const plan::Request& part) {
    const cluster::Roster roster = launcher.roster(part);
    read_topology(arguments, launcher, roster, options);
    const Conclusion plan = check_plan(arguments, part, roster, options);
    if (dry_run) conclusion = plan;
    return !dry_run;
  };
  const auto work = [&](const plan::Request& part, workflow::RunContext& context, Result&) {
    // A batch job's log has no line to redraw, so each round gets its own.
    options.announce = [&](const std::string& step) {
      context.progress(step);
      if (isatty(STDERR_FILENO) == 0 && !arguments.has("verbose"))
        write_all(STDERR_FILENO, report::printable(step) + "\n");
    };
    try {
      conclusion = workflow::localize(part, judge, context, options);
    } catch (const Error& error) {
      if (conclusion.result.checks.empty()) throw;
      end_with_error(conclusion.result, error);
    }
  };
  const Result around =
      with_agents(narrowed, request, default_timeout_seconds + options.soak_seconds.value_or(0), work, {true, prepare});
  Result& result = conclusion.result;
  result.verdict = std::max(result.verdict, around.verdict);
  result.evidence_folder = around.evidence_folder;
  result.add(around.findings);
  result.add(plan::find_unused_choice(request));
  conclusion.localization.expected_by = expectation_flags(arguments, request.recipe);
  invocation.sign(result);
  saver.save(conclusion);
  if (saver.failure) end_with_error(result, *saver.failure);
  const Verdict status = result.verdict;
  // A plan that holds together exits 0, but shows nothing of the nodes.
  if (dry_run) {
    result.verdict = std::max(result.verdict, Verdict::inconclusive);
    result.add({{.id = "localize.unfinished"_id,
                 .severity = Severity::info,
                 .message = "this is only the plan; no node was tested",
                 .remedy = "Run it without --dry-run."}});
  }
  return {invocation.json ? report::json_localization(conclusion)
                          : report::text_localization(conclusion, invocation.palette),
          status};
}

}  // namespace

CliCommand localize_command() {
  std::vector<std::string> options = launcher_options();
  options.insert(options.end(), {"fabric", "recipe", "check", "min-busbw", "baseline", "engine", "nics", "iterations",
                                 "ranks-per-node", "env", "timeout", "hang-timeout", "out", "platforms", "line-rate"});
  return {.name = "localize",
          .summary = "Find the faulty nodes, NICs and switches",
          .example = "fabricgate localize --launcher slurm --nodes 'gpu[001-128]' --topology slurm --out search",
          .options = options,
          .own_options = {{"topology", "SOURCE",
                           "also test the switches: a topology.conf or YAML file, slurm, kubernetes or cliques"},
                          {"topology-label", "KEY",
                           "kubernetes: the node labels that name the switches, from the leaf up", true},
                          {"from", "RESULT", "test only what that search left faulty or undecided, in the same way"},
                          {"soak", "TIME", "go on for this long with new partners, to catch what comes and goes"},
                          {"max-bytes", "SIZE", "the one size (4G for nccl, 16M for host)"},
                          {"round-timeout", "TIME", "a group that takes longer has failed (2m)"},
                          {"timeout", "TIME", "for the whole command (2h, plus the soak)"},
                          {"hang-timeout", "TIME", "how long ranks may make no progress (1m)"},
                          {"dry-run", "", "show the plan, and start nothing"}},
          .saves_result = true,
          .perform = perform_localize};
}

}  // namespace fabricgate::cli
