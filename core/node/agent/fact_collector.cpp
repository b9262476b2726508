#include "node/agent/fact_collector.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "fabricgate/text.hpp"
#include "node/facts/capture.hpp"
#include "node/facts/collect.hpp"
#include "node/facts/libraries.hpp"
#include "node/facts/machine_id.hpp"
#include "node/facts/net_plugin.hpp"
#include "node/facts/port_speeds.hpp"
#include "node/facts/probes.hpp"

namespace fabricgate::node {
namespace {

// Without persistence mode, the CUDA driver takes several seconds for each GPU.
constexpr double probe_seconds = 90;

}  // namespace

FactCollector::FactCollector(Loop& loop, StagedNode staged, const Survey& survey,
                             std::function<void(const Message&)> reply)
    : loop_(loop), staged_(std::move(staged)), reply_(std::move(reply)) {
  // Staged nodes share one machine on purpose.
  if (staged_.host.empty()) answer_.text = machine_id();
  try {
    NodeFacts& facts = answer_.facts.emplace(collect_facts(staged_.root, survey.probes));
    const bool live = staged_.root.empty();
    // A capture file already holds the CUDA and NCCL facts of the node where it was made.
    if (survey.gpus && !is_capture_file(staged_.root)) {
      query_library("cuda", &NodeFacts::cuda);
      if (!facts.gpus.empty()) query_library("nccl", &NodeFacts::nccl);
    }
    if (live && !facts.ports.empty()) {
      query_library("verbs", &NodeFacts::verbs);
      query_library("libfabric", &NodeFacts::libfabric);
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

void FactCollector::run(std::vector<std::string> arguments, std::function<void(const Subprocess::Outcome&)> take) {
  std::optional<Subprocess>& subprocess = subprocesses_.emplace_back();
  subprocess.emplace(loop_, Command{std::move(arguments), staged_.env()}, "", probe_seconds,
                     [this, &subprocess, take = std::move(take)] {
                       take(subprocess->outcome());
                       count_down();
                     });
  ++awaited_;
}

template <class Facts>
void FactCollector::query_library(const std::string& library, std::optional<Facts> NodeFacts::* member) {
  run({own_program(), "probe", library}, [this, library, member](const Subprocess::Outcome& outcome) {
    std::optional<Facts>& facts = (*answer_.facts).*member;
    facts = Facts{.error = "the process that queried " + library + " " + outcome.exit.words};
    for (const std::string& line : split(outcome.output, "\n")) {
      if (const auto message = from_line(line); message && message->facts) facts = (*message->facts).*member;
    }
  });
}

void FactCollector::count_down() {
  if (--awaited_ == 0) reply_(answer_);
}

int run_probe(std::string_view library) {
  NodeFacts facts;
  if (library == "cuda") facts.cuda = query_cuda();
  if (library == "nccl") facts.nccl.emplace(query_nccl()).offers = query_net_plugin();
  if (library == "verbs") facts.verbs.emplace(query_verbs()).port_gbps = query_port_speeds();
  if (library == "libfabric") facts.libfabric = query_libfabric();
  return write_all(STDOUT_FILENO, to_line({.kind = Kind::facts, .facts = facts})) ? 0 : 1;
}

}  // namespace fabricgate::node
