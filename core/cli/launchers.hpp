// Turns --launcher and its flags into the options of a session.
#pragma once

#include "cli/command.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::cli {

// The values of --launcher. The first is the default.
std::vector<std::string> launcher_names();
// The flags of every command that starts agents.
std::vector<std::string> launcher_options();

std::string launcher_name(const Arguments& arguments);
// The node names from --nodes or --hostfile. Empty if neither is given.
std::vector<std::string> read_nodes(const Arguments& arguments);

// `arguments` must outlive the session.
workflow::Session read_session(const Arguments& arguments, const config::Recipe& recipe,
                               double default_timeout_seconds);

std::unique_ptr<cluster::Launcher> make_kubernetes_launcher(const Arguments& arguments, Loop& loop,
                                                            const workflow::ShowProgress& progress);

}  // namespace fabricgate::cli
