#include <filesystem>

#include "base/host_list.hpp"
#include "cli/commands.hpp"
#include "cli/launchers.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/search_options.hpp"
#include "fabricgate/text.hpp"
#include "model/fleet.hpp"
#include "workflow/localize/launch.hpp"
#include "workflow/localize/resume.hpp"
#include "workflow/localize/retest.hpp"

namespace fabricgate::cli {
namespace {

// If a recipe has several checks, the search uses the first.
plan::Request read_search_request(const Invocation& invocation) {
  require_one_collective(invocation.arguments);
  plan::Request request = read_request(invocation, false);
  if (invocation.arguments.list("check").size() > 1) refuse_option("check", "a search runs only one check");
  const Check& check = workflow::check_to_localize(request, plan::expects_gpus(request));
  if (!request.checks.empty()) request.checks = {&check};
  plan::require_settings_used(request.settings, {&check});
  plan::require_matching_engine(request);
  request.settings.hang_seconds = invocation.arguments.seconds("hang-timeout").value_or(60);
  return request;
}

// The flags that state what hardware each node must have. They are saved in the result, so that a retest with --from
// expects the same hardware.
std::map<std::string, std::string> expectation_flags(const Arguments& arguments, const config::Recipe& recipe) {
  std::map<std::string, std::string> flags;
  if (!recipe.expect_recipe.empty()) {
    const bool one_file = recipe.sources == std::vector{recipe.path};
    flags["recipe"] = one_file ? std::filesystem::absolute(recipe.path).string() : recipe.expect_recipe;
  }
  if (const auto path = arguments.text("platforms")) flags["platforms"] = std::filesystem::absolute(*path);
  if (const auto gbps = arguments.text("line-rate")) flags["line-rate"] = *gbps;
  if (const auto vendor = arguments.text("gpu-vendor")) {
    flags["gpu-vendor"] = *vendor;
  } else if (recipe.gpu_vendor) {
    flags["gpu-vendor"] = recipe.gpu_vendor->value;
  }
  return flags;
}

// The collectives that --collective and --check name. Unknown names are refused later.
std::vector<Collective> named_collectives(const Arguments& arguments) {
  std::vector<Collective> collectives;
  for (const std::string& name : arguments.list("collective")) {
    if (const auto collective = find_collective(name)) collectives.push_back(*collective);
  }
  for (const std::string& name : arguments.list("check")) {
    if (const Check* check = find_check(name)) collectives.push_back(check->collective);
  }
  return collectives;
}

// Changes the flags so that they repeat the earlier search, and start agents only on the nodes to retest.
void resume(const std::string& from, Arguments& arguments, workflow::SearchOptions& options) {
  const Localization& earlier = options.input.earlier.emplace(workflow::read_localization(from));
  // Old logs do not show which NICs a run used, so no retest could tell that it has repeated them.
  if (is_from_logs(earlier)) {
    throw Error("input.result"_id, from + " is from `fabricgate analyze`, and holds no search to continue",
                "Start a new search, with the faulty and undecided nodes and some healthy ones in --nodes.");
  }
  workflow::require_same_collective(earlier, from, named_collectives(arguments), arguments.has("cross-rail"));
  const auto is_given = [&](const std::string& flag) { return arguments.has(flag); };
  for (const auto& [flag, value] : workflow::flags_to_resume(earlier, is_given)) {
    // The result may come from someone else, so a recipe that is written in it may state only what is expected.
    const bool is_recipe_text = flag == "recipe" && is_inline_document(value);
    arguments = arguments.with(flag, is_recipe_text ? config::read_recipes({value}).expect_recipe : value);
  }
  // A node that passed, but is still drained, is tested again too. Otherwise nothing would ever resume it.
  Localization open = earlier;
  for (const std::string& node : earlier.drained) {
    if (std::erase(open.healthy, node) != 0) open.undecided.push_back(node);
  }
  const workflow::Retest retest = workflow::plan_retest(open, from, read_nodes(arguments));
  options.only = retest.nodes;
  if (launcher_name(arguments) == "local") return;
  arguments = arguments.without("hostfile").without("num-nodes").with("nodes", fold_hosts(retest.logins, max_hosts));
}

Document search_nodes(const Invocation& invocation, workflow::SearchCommand command) {
  constexpr double default_timeout_seconds = 2 * 3600;
  const Arguments& arguments = invocation.arguments;
  plan::Request request = read_search_request(invocation);
  workflow::SearchOptions& options = command.options;
  if (options.input.earlier) workflow::inherit_algorithm(*options.input.earlier, request.settings);
  options.soak_seconds = options.input.soak_seconds = arguments.seconds("soak");
  options.input.launcher = launcher_name(arguments);
  options.round_seconds = arguments.seconds("round-timeout").value_or(options.round_seconds);
  if (options.soak_seconds && arguments.has("timeout") && arguments.seconds("timeout") <= options.soak_seconds)
    refuse_option("timeout", "it must be longer than --soak");
  const workflow::Session session =
      read_session(arguments, request.recipe, default_timeout_seconds + options.soak_seconds.value_or(0));
  options.announce = announcer(arguments, session);
  command.layout = read_layout_source(arguments);
  command.expected_by = expectation_flags(arguments, request.recipe);
  command.finalise = [&](Document& document) {
    document.result.add(request.recipe.notes);
    invocation.finalise(document);
  };
  return workflow::launch_search(session, request, installed_judge(invocation, request), command);
}

Reply perform_localize(Invocation invocation) {
  Arguments& arguments = invocation.arguments;
  workflow::SearchCommand command{.drain = read_drain_options(arguments), .dry_run = arguments.has("dry-run")};
  if (const auto from = arguments.text("from")) resume(*from, arguments, command.options);
  if (command.dry_run) arguments = arguments.without("out");
  Reply reply = print_finalised(invocation, search_nodes(invocation, command));
  // A valid plan exits 0, though its verdict is inconclusive.
  if (command.dry_run && reply.verdict == Verdict::inconclusive) reply.verdict = Verdict::pass;
  return reply;
}

}  // namespace

CliCommand localize_command() {
  std::vector<std::string> options = launcher_options();
  options.insert(
      options.end(),
      {"fabric",         "gpu-vendor",    "recipe",         "check",      "min-busbw", "baseline",     "engine",
       "nics",           "iterations",    "ranks-per-node", "env",        "timeout",   "hang-timeout", "out",
       "platforms",      "line-rate",     "collective",     "cross-rail", "lanes",     "topology",     "topology-name",
       "topology-label", "round-timeout", "drain",          "max-drain",  "textfile"});
  return {
      .name = "localize",
      .summary = "Find the faulty nodes, NICs and switches",
      .example = "fabricgate localize --launcher slurm --nodes 'gpu[001-128]' --topology slurm --out search",
      .options = options,
      .own_options = {{"from", "RESULT",
                       "retest the nodes that an earlier search left faulty or undecided, with its settings"},
                      {"soak", "TIME", "keep testing with new partners for this long, to catch intermittent faults"},
                      {"max-bytes", "SIZE",
                       "the buffer size to measure (default 4G for the nccl engine, 16M for host)"},
                      {"timeout", "TIME", "the time limit for the whole command (default 2h, plus the soak)"},
                      {"hang-timeout", "TIME", "stop a test if the ranks make no progress for this long (default 1m)"},
                      {"dry-run", "", "show the plan, and start nothing"}},
      .saves_result = true,
      .perform = perform_localize};
}

}  // namespace fabricgate::cli
