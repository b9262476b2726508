#include "cli/usage/values.hpp"

#include "cli/launchers.hpp"
#include "fabricgate/text.hpp"
#include "model/protocol/collective.hpp"

namespace fabricgate::cli {
namespace {

// The completions for a flag's value. The same flag accepts different values in different commands, so keep only the
// values that this flag's help text mentions.
std::vector<std::string> words_of(const Option& option) {
  static const std::map<std::string, std::vector<std::string>> choices{
      {"arch", {"x86_64", "aarch64"}},
      {"as", {"job", "mpijob", "trainjob", "sbatch", "slurm-prolog", "slurm-health", "npd", "init"}},
      {"collective", runnable_collectives()},
      {"dra-version", {"v1", "v1beta2", "v1beta1"}},
      {"engine", {"nccl", "host"}},
      {"fabric", {"auto"}},
      {"gang", {"kueue", "volcano", "kai"}},
      {"launcher", launcher_names()},
      {"topology", {"slurm", "kubernetes", "cliques"}}};
  if (!choices.contains(option.name)) return {};
  std::vector<std::string> words = choices.at(option.name);
  std::erase_if(words, [&](const std::string& word) { return !contains(option.help, word); });
  return words;
}

bool names_files(const std::string& placeholders) {
  return std::ranges::any_of(split(placeholders, " |[]."), [](const std::string& word) {
    return word == "FILE" || word == "PATH" || word == "RESULT" || word == "RUN" || word == "SOURCE";
  });
}

}  // namespace

Values values_of(const CliCommand& command, const Option& option) {
  if (option.name == "format") return {.words = command.formats};
  return {.words = words_of(option),
          .fabrics = option.name == "fabric",
          .files = names_files(option.value),
          .folders = option.value == "DIR"};
}

Values operands_of(const CliCommand& command) {
  Values values{.fabrics = command.operands == "NAME",
                .files = names_files(command.operands),
                .folders = contains(command.operands, "DIR")};
  // Words in capitals are placeholders. The others, such as `gdr`, are typed literally.
  values.words = split(command.operands, " |[].");
  std::erase_if(values.words, [](const std::string& word) { return word != lower(word); });
  return values;
}

}  // namespace fabricgate::cli
