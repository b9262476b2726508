#include "cli/launchers.hpp"

#include <boost/program_options/parsers.hpp>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "cluster/launchers/local.hpp"
#include "cluster/launchers/slurm.hpp"
#include "cluster/launchers/ssh.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cli {
namespace {

using Words = std::vector<std::string>;

const std::map<std::string, Words>& options_by_launcher() {
  static const std::map<std::string, Words> options{
      {"local", {"stage"}},
      {"ssh", {"nodes", "num-nodes", "hostfile", "ssh-command"}},
      {"slurm",
       {"nodes", "num-nodes", "hostfile", "partition", "account", "reservation", "salloc-arg", "srun-arg", "image"}},
      {"kubernetes",
       {"nodes", "num-nodes", "image", "agent-image", "namespace", "context", "kubeconfig", "node-selector",
        "toleration", "image-pull-secret"}}};
  return options;
}

// Ignoring such a flag could test this machine in place of the nodes that were meant.
void refuse_foreign_options(const Arguments& arguments, const std::string& launcher) {
  for (const std::string& option : launcher_options()) {
    if (option == "launcher" || !arguments.has(option) || has(options_by_launcher().at(launcher), option)) continue;
    Words owners;
    for (const auto& [owner, options] : options_by_launcher()) {
      if (has(options, option)) owners.push_back(owner);
    }
    Arguments::refuse(option, "it needs --launcher " + join(owners, " or "));
  }
}

std::vector<cluster::StagedNode> read_staged_nodes(const Arguments& arguments) {
  std::vector<cluster::StagedNode> nodes;
  std::set<std::string> seen;
  for (const std::string& entry : arguments.all("stage")) {
    const std::size_t equals = entry.find('=');
    for (const std::string& name : expand_hosts(entry.substr(0, equals))) {
      if (!seen.insert(name).second) Arguments::refuse("stage", name + " is named twice");
      nodes.push_back({name, equals == std::string::npos ? "" : entry.substr(equals + 1)});
    }
  }
  return nodes;
}

Words read_ssh_command(const Arguments& arguments) try {
  Words words = boost::program_options::split_unix(arguments.text("ssh-command").value_or(""));
  std::erase(words, "");
  return words;
} catch (const std::runtime_error& error) {
  Arguments::refuse("ssh-command", error.what());
}

cluster::SlurmOptions read_slurm_options(const Arguments& arguments) {
  cluster::SlurmOptions options{read_nodes(arguments), arguments.count("num-nodes", max_hosts),
                                arguments.all("salloc-arg"), arguments.all("srun-arg")};
  for (const std::string option : {"partition", "account", "reservation"}) {
    if (const auto value = arguments.text(option)) options.allocation_arguments.push_back("--" + option + "=" + *value);
  }
  if (const auto image = arguments.text("image")) options.step_arguments.push_back("--container-image=" + *image);
  return options;
}

}  // namespace

Words read_nodes(const Arguments& arguments) {
  if (arguments.has("nodes") && arguments.has("hostfile"))
    Arguments::refuse("hostfile", "give it or --nodes, not both");
  const char* option = arguments.has("nodes") ? "nodes" : "hostfile";
  if (!arguments.has(option)) return {};
  Words nodes =
      arguments.has("nodes") ? expand_hosts(*arguments.text(option)) : cluster::read_host_file(*arguments.text(option));
  // ssh hands a name to a ProxyCommand's shell, and reads one that starts with a dash as an option.
  const auto fits = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("-_.:@%", {&letter, 1});
  };
  for (const std::string& node : nodes) {
    if (node.starts_with('-') || !std::ranges::all_of(node, fits))
      Arguments::refuse(option, "\"" + node + "\" is no host name");
  }
  const auto count =
      static_cast<std::size_t>(arguments.count("num-nodes", max_hosts).value_or(static_cast<int>(nodes.size())));
  if (count != nodes.size())
    Arguments::refuse("num-nodes", "it differs from the " + counted(nodes.size(), "node") + " named");
  return nodes;
}

std::string launcher_name(const Arguments& arguments) {
  return arguments.one_of("launcher", {"local", "ssh", "slurm", "kubernetes"}).value_or("local");
}

std::vector<std::string> launcher_options() {
  Words all{"launcher"};
  for (const auto& [launcher, options] : options_by_launcher()) all.insert(all.end(), options.begin(), options.end());
  return all;
}

std::vector<Finding> find_unused_placement(const Arguments& arguments, const config::Recipe& recipe) {
  const std::string launcher = lower(trim(arguments.text("launcher").value_or("")));
  const config::Placement& placement = recipe.placement;
  std::vector<Finding> findings;
  if (launcher != "kubernetes" &&
      (!placement.node_selector.empty() || placement.max_nodes || !placement.excluded_nodes.empty())) {
    findings.push_back(
        {.id = "recipe.placement-unused"_id,
         .severity = Severity::warning,
         .message = "the nodeSelection of " + recipe.path + " applies only on Kubernetes, and was not followed"});
  }
  if (launcher.empty() && to_number<int>(environment_value("SLURM_JOB_NUM_NODES")) > 1) {
    findings.push_back({.id = "run.one-host"_id,
                        .severity = Severity::warning,
                        .message = "this Slurm job has several nodes, and only this machine was tested",
                        .remedy = "Add --launcher slurm."});
  }
  return findings;
}

std::unique_ptr<cluster::Launcher> make_launcher(const Invocation& invocation, Loop& loop,
                                                 const ShowProgress& progress) {
  const Arguments& arguments = invocation.arguments;
  const std::string launcher = launcher_name(arguments);
  refuse_foreign_options(arguments, launcher);
  if (launcher == "kubernetes") return make_kubernetes_launcher(invocation, loop, progress);
  if (launcher == "slurm") return cluster::slurm_launcher(loop, read_slurm_options(arguments), progress);
  if (launcher == "local") return cluster::local_launcher(read_staged_nodes(arguments));
  const Words nodes = read_nodes(arguments);
  if (nodes.empty()) Arguments::refuse("launcher", "ssh needs --nodes or --hostfile");
  return cluster::ssh_launcher(loop, nodes, read_ssh_command(arguments));
}

}  // namespace fabricgate::cli
