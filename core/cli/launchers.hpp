#pragma once

#include "cli/command.hpp"
#include "cluster/launchers/launcher.hpp"

namespace fabricgate::cli {

using ShowProgress = std::function<void(const std::string&)>;

// The flags of every command that starts agents.
std::vector<std::string> launcher_options();

std::string launcher_name(const Arguments& arguments);
// Those of --nodes or --hostfile; empty if neither is given.
std::vector<std::string> read_nodes(const Arguments& arguments);

std::unique_ptr<cluster::Launcher> make_launcher(const Invocation& invocation, Loop& loop,
                                                 const ShowProgress& progress);
std::unique_ptr<cluster::Launcher> make_kubernetes_launcher(const Invocation& invocation, Loop& loop,
                                                            const ShowProgress& progress);

// Warnings where the launcher will not use the nodes that a recipe or a surrounding job speaks of.
std::vector<Finding> find_unused_placement(const Arguments& arguments, const config::Recipe& recipe);

CliCommand run_command();
// All of `run` but its output.
Result perform_run(const Invocation& invocation);

}  // namespace fabricgate::cli
