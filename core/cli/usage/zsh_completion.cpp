#include "cli/options.hpp"
#include "cli/usage/usage.hpp"
#include "cli/usage/values.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cli {
namespace {

// Escapes text for use inside a single-quoted `_arguments` specification.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (contains("\\[]:", std::string_view(&letter, 1))) safe += '\\';
    safe += letter == '\'' ? R"('\'')" : std::string(1, letter);
  }
  return safe;
}

std::string action(const Values& values) {
  std::vector<std::string> steps;
  if (!values.words.empty()) steps.push_back("compadd " + join(values.words, " "));
  if (values.fabrics) steps.emplace_back("_fabricgate_fabrics");
  if (values.files || values.folders) steps.emplace_back(values.files ? "_files" : "_files -/");
  return steps.empty() ? " " : "{" + join(steps, "; ") + "}";
}

std::string specification(const CliCommand& command, const Option& option) {
  const std::string flag = (option.repeats ? "*--" : "--") + option.name;
  const std::string help = "[" + escaped(option.help) + "]";
  if (option.value.empty()) return flag + help;
  return flag + "=" + help + ":" + escaped(option.value) + ":" + action(values_of(command, option));
}

std::string zsh_command_case(const CliCommand& command) {
  const std::string skipped = std::to_string(split(command.name, " ").size());
  std::string text = "  ('" + command.name + " '*)\n    shift " + skipped + " words\n    (( CURRENT -= " + skipped +
                     " ))\n    _arguments";
  for (const Option& option : options_of(command)) text += " \\\n      '" + specification(command, option) + "'";
  if (!command.operands.empty()) {
    text += " \\\n      '*:" + escaped(command.operands) + ":" + action(operands_of(command)) + "'";
  }
  return text + " ;;\n";
}

// The cases that complete a command's name: its first word, and its second, such as `list` after `plugins`.
std::string zsh_unfinished_cases(const Commands& commands) {
  std::map<std::string, std::map<std::string, std::string>> next;
  for (const CliCommand& command : commands) {
    const std::vector<std::string> name = split(command.name, " ");
    next[name.size() == 1 ? "" : name.front() + " "][name.back()] = command.summary;
    if (name.size() == 1) continue;
    std::string& group = next[""][name.front()];
    group += (group.empty() ? "" : ", ") + name.back();
  }
  std::string text;
  for (const auto& [typed, words] : next) {
    text += "  ('" + typed + "')\n    commands=(\n";
    for (const auto& [word, summary] : words) text += "      '" + word + ":" + escaped(summary) + "'\n";
    text += "    )\n    if [[ $PREFIX == -* ]]; then compadd -- --help";
    text += typed.empty() ? " --version" : "";
    text += "; else _describe command commands; fi ;;\n";
  }
  return text;
}

}  // namespace

std::string zsh_completion(const Commands& commands) {
  std::string script = "#compdef fabricgate\n# Completes fabricgate's command line. The build writes this file.\n\n";
  script += "_fabricgate_fabrics() {\n  compadd -- $($program plugins list 2>/dev/null | ";
  script += std::string(fabric_names_filter) + ")\n}\n\n";
  script += "local program=${${(Q)words[1]}/#\\~\\//$HOME/} typed=${(j: :)words[2,CURRENT-1]}\nlocal -a commands\n";
  script += "case ${typed:+$typed } in\n" + zsh_unfinished_cases(commands);
  for (const CliCommand& command : commands) script += zsh_command_case(command);
  return script + "esac\n";
}

}  // namespace fabricgate::cli
