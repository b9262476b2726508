#include "cluster/launchers/slurm_command.hpp"

#include <span>

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {

Subprocess::Outcome call_slurm(Loop& loop, std::vector<std::string> arguments, double seconds) {
  const std::string program = arguments.front();
  if (find_program(program).empty()) return {.exit = {127, "is not on PATH"}};
  const Subprocess subprocess(
      loop, {.arguments = std::move(arguments), .unset_env = {"SQUEUE_*", "SCANCEL_*", "SINFO_*"}}, "", seconds);
  loop.run_until([&] { return subprocess.ended(); });
  if (subprocess.outcome().overflowed) throw Error("input.limit"_id, program + " " + subprocess.outcome().exit.words);
  return subprocess.outcome();
}

std::optional<std::string> run_slurm(Loop& loop, std::vector<std::string> arguments) {
  const Subprocess::Outcome outcome = call_slurm(loop, std::move(arguments));
  return outcome.succeeded() ? std::optional(std::string(trim(outcome.output))) : std::nullopt;
}

std::map<std::string, SlurmNodeState> slurm_node_states(Loop& loop, const std::string& only, double seconds) {
  std::vector<std::string> sinfo{"sinfo", "-h", "-a", "-N", "-o", "%N %T %E"};
  if (!only.empty()) sinfo.push_back("--nodes=" + only);
  const Subprocess::Outcome outcome = call_slurm(loop, std::move(sinfo), seconds);
  std::map<std::string, SlurmNodeState> states;
  for (const std::string& line : split(outcome.succeeded() ? outcome.output : "", "\n")) {
    const std::vector<std::string> words = split(line, " ");
    if (words.size() < 2) continue;
    const std::string reason = join(std::span(words).subspan(2), " ");
    states[words[0]] = {words[1], reason == "none" ? "" : reason};
  }
  return states;
}

}  // namespace fabricgate::cluster
