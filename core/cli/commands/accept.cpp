#include <filesystem>

#include "base/files.hpp"
#include "base/host_list.hpp"
#include "cli/commands.hpp"
#include "cli/launchers.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/search_options.hpp"
#include "fabricgate/text.hpp"
#include "workflow/accept/launch.hpp"

namespace fabricgate::cli {
namespace {

namespace accept = workflow::accept;

// The flags that --from takes over. The result may come from someone else, so none of them can start a program on the
// nodes or change its environment.
constexpr std::array kept_values{"fabric", "engine",    "nics",      "max-bytes", "iterations", "ranks-per-node",
                                 "lanes",  "min-busbw", "line-rate", "soak",      "gpu-vendor"};
constexpr std::array kept_files{"platforms", "baseline"};

std::map<std::string, std::string> flags_to_keep(const Arguments& arguments, const config::Recipe& recipe) {
  std::map<std::string, std::string> flags;
  for (const char* flag : kept_values) {
    if (arguments.has(flag)) flags[flag] = join(arguments.all(flag), ",");
  }
  for (const char* flag : kept_files) {
    if (const auto path = arguments.text(flag)) flags[flag] = std::filesystem::absolute(*path);
  }
  if (recipe.sources == std::vector{recipe.path}) flags["recipe"] = std::filesystem::absolute(recipe.path);
  return flags;
}

Arguments with_earlier_flags(Arguments arguments, const accept::Earlier& earlier) {
  for (const auto& [flag, value] : earlier.acceptance().flags) {
    const bool is_file = (flag == "recipe" || has(kept_files, flag)) && !is_inline_document(value);
    if ((has(kept_values, flag) || is_file) && !arguments.has(flag)) arguments = arguments.with(flag, value);
  }
  const std::vector<std::string> nodes = earlier.nodes();
  if (launcher_name(arguments) == "local" || arguments.has("nodes") || arguments.has("hostfile") || nodes.empty())
    return arguments;
  return arguments.with("nodes", fold_hosts(nodes, max_hosts));
}

Reply perform_accept(Invocation invocation) {
  constexpr double default_timeout_seconds = 6 * 3600;
  Arguments& arguments = invocation.arguments;
  accept::AcceptCommand command{.drain = read_drain_options(arguments), .dry_run = arguments.has("dry-run")};
  accept::Options& options = command.options;
  if (command.dry_run) arguments = arguments.without("out");
  if (!command.dry_run && !arguments.has("out"))
    refuse_option("out", "it is required, and names the folder for the document and for each round's result");
  const bool has_own_soak = arguments.has("soak");
  if (const auto from = arguments.text("from"))
    arguments = with_earlier_flags(arguments, options.earlier.emplace(accept::read_earlier(*from)));

  plan::Request request = read_request(invocation, false);
  request.settings.hang_seconds = arguments.seconds("hang-timeout").value_or(60);
  const config::AcceptBlock& block = request.recipe.accept;
  options.soak_seconds = command.stated_soak_seconds =
      arguments.has("soak") ? arguments.seconds("soak") : block.soak_seconds;
  if (options.earlier && !has_own_soak)
    options.soak_seconds = std::max(options.soak_seconds, accept::terms_after(*options.earlier).soak_seconds);
  options.round_seconds = arguments.seconds("round-timeout").value_or(300);
  if (options.soak_seconds && arguments.has("timeout") && arguments.seconds("timeout") <= options.soak_seconds)
    refuse_option("timeout", "it must be longer than the soak");
  const workflow::Session session =
      read_session(arguments, request.recipe, default_timeout_seconds + options.soak_seconds.value_or(0));
  options.announce = announcer(arguments, session);
  command.layout = read_layout_source(arguments);
  command.cluster = trim(arguments.text("name").value_or(block.name));
  command.node_count = arguments.count("num-nodes", max_hosts);
  command.flags = flags_to_keep(arguments, request.recipe);
  command.launcher = launcher_name(arguments);
  command.finalise = [&](Document& document) { invocation.finalise(document); };

  Reply reply = print_finalised(
      invocation, accept::launch_acceptance(session, request, installed_judge(invocation, request), command));
  // A valid plan exits 0, though its verdict is inconclusive.
  if (command.dry_run && reply.verdict == Verdict::inconclusive) reply.verdict = Verdict::pass;
  return reply;
}

}  // namespace

CliCommand accept_command() {
  std::vector<std::string> options = launcher_options();
  // A cluster is never accepted with a node left out.
  std::erase(options, "strict");
  options.insert(options.end(), {"fabric", "gpu-vendor", "recipe", "profile", "engine", "nics", "iterations",
                                 "ranks-per-node", "env", "platforms", "line-rate", "lanes", "topology",
                                 "topology-name", "topology-label", "drain", "max-drain"});
  return {
      .name = "accept",
      .summary = "Test a whole cluster in stages, and write one document that accepts or rejects it",
      .example =
          "fabricgate accept --launcher slurm --nodes 'gpu[001-128]' --topology slurm --soak 1h --out acceptance",
      .options = options,
      .own_options =
          {{"out", "DIR", "required: the folder for acceptance.html, result.json, the baseline and the logs"},
           {"name", "NAME", "the cluster's name in the document (default: the scheduler's name for it)"},
           {"from", "RESULT", "resume an interrupted acceptance, or retest after a repair, and keep its history"},
           {"soak", "TIME", "end with a soak of this length, to catch intermittent faults"},
           {"min-busbw", "GB/s",
            "the lowest busbw of a pair of nodes that passes; a recipe gives the other stages' floors"},
           {"baseline", "FILE", "take the floors from an earlier acceptance's baseline, and list what has changed"},
           {"max-bytes", "SIZE", "the buffer size to measure (default 4G to 16G for the nccl engine, 16M for host)"},
           {"round-timeout", "TIME", "fail a group of nodes whose test takes longer than this (default 5m)"},
           {"timeout", "TIME", "the time limit for the whole command (default 6h, plus the soak)"},
           {"hang-timeout", "TIME", "stop a test if the ranks make no progress for this long (default 1m)"},
           {"dry-run", "", "show the stages and their expected time, and start nothing"}},
      .saves_result = true,
      .perform = perform_accept};
}

}  // namespace fabricgate::cli
