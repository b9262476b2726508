#include <fmt/format.h>

#include "cluster/manifests/rendering.hpp"
#include "fabricgate/shell.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {

std::vector<std::string> after_env_script(const Rendering& rendering, const std::vector<std::string>& command) {
  if (rendering.env_scripts.empty()) return command;
  std::string text = "rank=(\"$@\"); set --; own=$(declare -p rank";
  for (const auto& [name, value] : rendering.pod.env) text += name.ends_with("PATH") ? "" : " " + shell_word(name);
  text += "); ";
  std::vector<std::string> paths;
  for (const EnvScript& script : rendering.env_scripts) {
    text += fmt::format("{} [ -e {} ]; then ", paths.empty() ? "if" : "elif", shell_word(script.path));
    for (const auto& [name, value] : script.env) text += "export " + shell_word(name + "=" + value) + "; ";
    text += ". " + shell_word(script.path) + " >&2; ";
    if (!script.library_folder.empty())
      text += "export LD_LIBRARY_PATH=" + shell_word(script.library_folder) + "${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}; ";
    paths.push_back(script.path);
  }
  text +=
      "else echo " + shell_word("the fabric's env script is missing: " + join(paths, " or ")) + " >&2; exit 1; fi; ";
  std::vector<std::string> words{"bash", "-c", text + R"(eval "$own"; exec "${rank[@]}")", "bash"};
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

}  // namespace fabricgate::cluster
