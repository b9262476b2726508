#include "node/facts/env_script.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/install.hpp"
#include "base/secrets.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "model/protocol/message.hpp"

namespace fabricgate::node {
namespace {

constexpr const char* library_variable = "LD_LIBRARY_PATH";

// Leaves out the secrets, and the variables that a shell sets for itself.
Env own_environment() {
  constexpr std::array<std::string_view, 5> of_the_shell{"_", "SHLVL", "PWD", "OLDPWD", "BASH_ENV"};
  Env env;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name.size() < text.size() && !has(of_the_shell, name) && !name.starts_with("BASH_FUNC_") &&
        !names_a_secret(text))
      env.emplace(name, text.substr(name.size() + 1));
  }
  return env;
}

ScriptEnv unchanged_by(const EnvScript& script) {
  return {.path = script.path, .library_folders = split(script.library_folder, ":")};
}

}  // namespace

const EnvScript* find_script(const TreePath& top, const std::vector<EnvScript>& scripts) {
  const auto found =
      std::ranges::find_if(scripts, [&](const EnvScript& one) { return static_cast<bool>(top / one.path); });
  return found == scripts.end() ? nullptr : &*found;
}

// BASH_ENV names a file that bash would source too, whose changes would then pass for the script's.
Command sourcing_command(const EnvScript& script) {
  return {.arguments =
              {"bash", "-c",
               R"(fabricgate_script=$1; shift; . "$fabricgate_script" >&2; FABRICGATE_STATUS=$? exec "$0" probe env)",
               own_program(), script.path},
          .env = script.env,
          .unset_env = {"BASH_ENV"}};
}

int print_environment() {
  const NodeFacts facts{.process = ProcessFacts{.env = own_environment()}};
  return write_all(STDOUT_FILENO, to_line({.kind = Kind::facts, .facts = facts})) ? 0 : 1;
}

ScriptEnv read_sourced(const EnvScript& script, const Subprocess::Outcome& outcome) {
  ScriptEnv changes = unchanged_by(script);
  const std::optional<Message> printed = from_line(trim(outcome.output));
  const bool ended = printed && printed->facts && printed->facts->process;
  Env after = ended ? printed->facts->process->env : Env();
  const std::string status = value_of(after, "FABRICGATE_STATUS");
  after.erase("FABRICGATE_STATUS");
  const std::vector<std::string> lines = split(outcome.errors, "\n");
  // A healthy script may end with a test that is false, but it then prints nothing.
  if (!ended || (status != "0" && !lines.empty())) {
    const bool has_words = !lines.empty() && !names_a_secret(lines.back());
    changes.error = "it " + (ended ? "returned " + status : outcome.exit.words) +
                    (has_words ? ": " + lines.back().substr(0, 300) : "");
    return changes;
  }
  const Env before = own_environment();
  const std::vector<std::string> inherited = split(value_of(before, library_variable), ":");
  for (const std::string& folder : split(value_of(after, library_variable), ":")) {
    if (!has(inherited, folder) && !has(changes.library_folders, folder)) changes.library_folders.push_back(folder);
  }
  std::ranges::set_difference(after, before, std::inserter(changes.env, changes.env.end()));
  changes.env.erase(library_variable);
  for (const auto& [name, value] : before) {
    if (!after.contains(name)) changes.unset.push_back(name);
  }
  return changes;
}

ScriptEnv read_captured(const TreePath& top, const EnvScript& script) {
  ScriptEnv changes = unchanged_by(script);
  for (const std::string& line : split((top / script.path).text(), "\n")) {
    const std::vector<std::string> words = split(line.substr(0, line.find(" #")), " \t");
    if (words.size() != 2 || words[0] != "export" || !contains(words[1], "=") || names_a_secret(line)) continue;
    std::string setting = words[1];
    if (setting.find_first_of("$`\\;&|") != std::string::npos) continue;
    std::erase_if(setting, [](char letter) { return letter == '"' || letter == '\''; });
    const std::size_t equals = setting.find('=');
    changes.env[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  changes.env.erase(library_variable);
  return changes;
}

std::string library_path(const std::vector<std::string>& folders, const std::string& path) {
  return join(folders, ":") + (folders.empty() || path.empty() ? "" : ":") + path;
}

}  // namespace fabricgate::node
