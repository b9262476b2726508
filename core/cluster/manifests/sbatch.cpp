// A stock program of nccl-tests, or a plugin's benchmark, as a Slurm batch script.
#include <fmt/format.h>

#include "cluster/manifests/pyxis.hpp"
#include "cluster/manifests/rendering.hpp"
#include "fabricgate/shell.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {
namespace {

std::string shell_words(std::vector<std::string> words, std::string_view separator) {
  for (std::string& word : words) word = shell_word(word);
  return join(words, separator);
}

std::string shell_pattern(std::string_view pattern) {
  std::string escaped;
  for (const char letter : lower(pattern)) {
    const bool plain = letter == '*' || letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
    escaped += plain ? std::string{letter} : std::string{'\\', letter};
  }
  return escaped;
}

std::string directives(const Rendering& rendering) {
  const PodShape& pod = rendering.pod;
  const std::string gpus = pod.gpus > 0 ? fmt::format("#SBATCH --gpus-per-node={}\n", pod.gpus) : "";
  std::string text = fmt::format(
      "#SBATCH --job-name={}\n#SBATCH --nodes={}\n#SBATCH --ntasks-per-node={}\n{}"
      "#SBATCH --exclusive\n#SBATCH --mem=0\n#SBATCH --time={}\n",
      pod.name, rendering.nodes, rendering.ranks_per_node, gpus, (rendering.seconds + 59) / 60);
  for (const auto& [name, value] : rendering.sbatch_options) text += fmt::format("#SBATCH --{}={}\n", name, value);
  return text;
}

std::string removals(const Rendering& rendering) {
  std::string text;
  for (const std::string& pattern : rendering.unset_env) {
    text += fmt::format("for name in $(compgen -e); do [[ ${{name,,}} != {} ]] || unset \"$name\"; done\n",
                        shell_pattern(pattern));
  }
  return text;
}

std::string exports(const Rendering& rendering) {
  std::string text;
  for (const auto& [name, value] : rendering.pod.env) text += fmt::format("export {}={}\n", name, shell_word(value));
  return text;
}

}  // namespace

std::vector<std::string> benchmark_command(const Rendering& rendering) {
  const Sweep& sweep = rendering.sweep;
  using std::to_string;
  return after_env_script(rendering, {rendering.benchmark, "-b", to_string(sweep.min_bytes), "-e",
                                      to_string(sweep.max_bytes), "-f", to_string(sweep.factor), "-g", "1", "-w",
                                      to_string(sweep.warmup), "-n", to_string(sweep.iterations), "-c", "1"});
}

std::vector<std::string> program_command(const Rendering& rendering) {
  std::string shown;
  for (const auto& [name, value] : rendering.shown_env) shown += name + "=" + shell_word(value) + " ";
  std::vector<std::string> words{"bash", "-c", removals(rendering) + R"(echo "+ $1${*:2}"; exec "${@:2}")", "bash",
                                 shown};
  words.insert(words.end(), rendering.program.begin(), rendering.program.end());
  return words;
}

std::string sbatch_script(const Rendering& rendering) {
  std::vector<std::string> arguments =
      pyxis_arguments({.image = rendering.pod.image, .env = rendering.pod.env, .host_paths = rendering.pod.host_paths});
  arguments.insert(arguments.end(), rendering.srun_arguments.begin(), rendering.srun_arguments.end());
  if (rendering.engine == Engine::plugin) {
    return fmt::format(R"(#!/bin/bash
{}set -euo pipefail

{}
# Each node runs by itself, and one that fails does not end the others.
logs="{}-$SLURM_JOB_ID"
mkdir -p "$logs"
echo "Judge this run with: fabricgate analyze $PWD/$logs"
srun --mpi=none --output="$logs/%N.log" --cpu-bind=none --kill-on-bad-exit=0 --wait=0 --export=ALL {} \
  {}
)",
                       directives(rendering), exports(rendering), rendering.pod.name, shell_words(arguments, " "),
                       shell_words(program_command(rendering), " "));
  }
  arguments.insert(arguments.begin(), {"--cpu-bind=none", "--kill-on-bad-exit=1", "--export=ALL"});
  return fmt::format(R"(#!/bin/bash
{}set -euo pipefail

{}
# Each rank has its own log, so that lines from different ranks do not mix.
logs="{}-$SLURM_JOB_ID"
mkdir -p "$logs"
echo "Judge this run with: fabricgate analyze $PWD/$logs"
srun --mpi="${{SLURM_MPI_TYPE:-pmix}}" --output="$logs/rank-%t.log" \
  {} \
  {}
)",
                     directives(rendering), removals(rendering) + exports(rendering), rendering.pod.name,
                     shell_words(arguments, " \\\n  "), shell_words(benchmark_command(rendering), " "));
}

}  // namespace fabricgate::cluster
