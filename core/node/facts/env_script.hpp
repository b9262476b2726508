// Finds out what a plugin's env script sets.
#pragma once

#include "base/process/subprocess.hpp"
#include "base/tree.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::node {

// The first of the scripts that the node has, or null.
const EnvScript* find_script(const TreePath& top, const std::vector<EnvScript>& scripts);

// Sources the script, and then prints the environment through `print_environment`.
Command sourcing_command(const EnvScript& script);
int print_environment();
ScriptEnv read_sourced(const EnvScript& script, const Subprocess::Outcome& outcome);

// A captured tree's files are never run. So this reads only the script's lines of the form `export NAME=value`, and
// skips a value that the shell would have to work out.
ScriptEnv read_captured(const TreePath& top, const EnvScript& script);

// LD_LIBRARY_PATH with `folders` before those of `path`.
std::string library_path(const std::vector<std::string>& folders, const std::string& path);

}  // namespace fabricgate::node
