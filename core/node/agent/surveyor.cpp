#include "node/agent/surveyor.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "fabricgate/text.hpp"
#include "node/facts/capture.hpp"
#include "node/facts/collect.hpp"
#include "node/facts/libraries.hpp"
#include "node/facts/net_plugin.hpp"
#include "node/facts/port_speeds.hpp"
#include "node/facts/probes.hpp"

namespace fabricgate::node {
namespace {

// Without persistence mode, the CUDA driver takes several seconds for each GPU.
constexpr double probe_seconds = 90;

}  // namespace

Surveyor::Surveyor(Loop& loop, Stage stage, const Survey& survey, std::function<void(const Message&)> reply)
    : loop_(loop), stage_(std::move(stage)), reply_(std::move(reply)) {
  try {
    NodeFacts& facts = answer_.facts.emplace(collect_facts(stage_.root, survey.probes));
    const bool live = stage_.root.empty();
    // A capture file holds its own node's answers.
    if (survey.gpus && !is_capture_file(stage_.root)) {
      ask_library("cuda", &NodeFacts::cuda);
      if (!facts.gpus.empty()) ask_library("nccl", &NodeFacts::nccl);
    }
    if (live && !facts.ports.empty()) {
      ask_library("verbs", &NodeFacts::verbs);
      ask_library("libfabric", &NodeFacts::libfabric);
    }
    for (const NodeCommand& command : commands_for(survey.probes, facts)) {
      if (!live || command.arguments.empty() || find_program(command.arguments[0]).empty()) continue;
      run(command.arguments, [this, name = command.name](const Subprocess::Outcome& outcome) {
        if (outcome.succeeded()) answer_.facts->commands[name] = outcome.output;
      });
    }
  } catch (const Error& error) {
    answer_.failure = {.id = error.id(), .message = error.what(), .remedy = error.remedy()};
  }
  count_down();
}

void Surveyor::run(std::vector<std::string> arguments, std::function<void(const Subprocess::Outcome&)> take) {
  std::optional<Subprocess>& subprocess = subprocesses_.emplace_back();
  subprocess.emplace(loop_, Command{std::move(arguments), stage_.env()}, "", probe_seconds,
                     [this, &subprocess, take = std::move(take)] {
                       take(subprocess->outcome());
                       count_down();
                     });
  ++awaited_;
}

template <class Facts>
void Surveyor::ask_library(const std::string& library, std::optional<Facts> NodeFacts::* member) {
  run({own_program(), "probe", library}, [this, library, member](const Subprocess::Outcome& outcome) {
    std::optional<Facts>& facts = (*answer_.facts).*member;
    facts = Facts{.error = "the process that asked " + library + " " + outcome.exit.words};
    for (const std::string& line : split(outcome.output, "\n")) {
      if (const auto message = from_line(line); message && message->facts) facts = (*message->facts).*member;
    }
  });
}

void Surveyor::count_down() {
  if (--awaited_ == 0) reply_(answer_);
}

int run_probe(std::string_view library) {
  NodeFacts facts;
  if (library == "cuda") facts.cuda = ask_cuda();
  if (library == "nccl") facts.nccl.emplace(ask_nccl()).offers = ask_net_plugin();
  if (library == "verbs") facts.verbs.emplace(ask_verbs()).port_gbps = ask_port_speeds();
  if (library == "libfabric") facts.libfabric = ask_libfabric();
  return write_all(STDOUT_FILENO, to_line({.kind = Kind::facts, .facts = facts})) ? 0 : 1;
}

}  // namespace fabricgate::node
