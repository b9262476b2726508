#include "cli/options.hpp"
#include "cli/usage/usage.hpp"
#include "cli/usage/values.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cli {
namespace {

// The completion function. It works without the bash-completion package.
constexpr const char* completer = R"sh(
_fabricgate() {
  local current=$2 previous=$3 command='' flags='' words='' fabrics='' paths='' index
  # Bash splits --flag=value into three words.
  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  for ((index = 1; index < COMP_CWORD && index < 3; index++)); do command+="${COMP_WORDS[index]} "; done
  _fabricgate_offers
  if [[ $current == -* ]]; then
    words=$flags fabrics='' paths=''
  fi
  [[ -z $fabrics ]] || words+=" $(_fabricgate_fabrics "${1/#\~\//$HOME/}")"
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  [[ -n $paths ]] || return 0
  compopt -o filenames
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$paths" -- "$current")
}

complete -F _fabricgate fabricgate
)sh";

std::string assignments(const Values& values) {
  std::string text = "words='" + join(values.words, " ") + "'";
  if (values.fabrics) text += " fabrics=yes";
  if (values.files || values.folders) text += values.files ? " paths=file" : " paths=directory";
  return text;
}

std::string command_case(const CliCommand& command) {
  std::vector<std::string> flags;
  std::string values;
  for (const Option& option : options_of(command)) {
    flags.push_back("--" + option.name);
    if (option.value.empty()) continue;
    values += "        " + flags.back() + ") " + assignments(values_of(command, option)) + " ;;\n";
  }
  const std::string operands = command.operands.empty() ? "words=$flags" : assignments(operands_of(command));
  return "    '" + command.name + " '*)\n      flags='" + join(flags, " ") + "'\n      case $previous in\n" + values +
         "        *) " + operands + " ;;\n      esac ;;\n";
}

// The cases that complete a command's name: its first word, and its second, such as `list` after `plugins`.
std::string unfinished_cases(const Commands& commands) {
  std::map<std::string, std::vector<std::string>> next;
  for (const CliCommand& command : commands) {
    std::string typed;
    for (const std::string& word : split(command.name, " ")) {
      if (!has(next[typed], word)) next[typed].push_back(word);
      typed += word + " ";
    }
  }
  std::string text;
  for (const auto& [typed, words] : next) {
    text += "    '" + typed + "') words='" + join(words, " ");
    text += typed.empty() ? "' flags='--help --version' ;;\n" : "' flags=--help ;;\n";
  }
  return text;
}

}  // namespace

std::string bash_completion(const Commands& commands) {
  std::string script =
      "# shellcheck shell=bash\n# Completes fabricgate's command line. The build writes this file.\n\n";
  script +=
      "_fabricgate_fabrics() {\n  \"$1\" plugins list 2>/dev/null | " + std::string(fabric_names_filter) + "\n}\n";
  script += "\n_fabricgate_offers() {\n  case $command in\n" + unfinished_cases(commands);
  for (const CliCommand& command : commands) script += command_case(command);
  return script + "  esac\n}\n" + completer;
}

}  // namespace fabricgate::cli
