#include "node/agent/fact_collector.hpp"

#include <unistd.h>

#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "base/limit.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"
#include "node/facts/capture.hpp"
#include "node/facts/collect.hpp"
#include "node/facts/env_script.hpp"
#include "node/facts/libraries.hpp"
#include "node/facts/links.hpp"
#include "node/facts/machine_id.hpp"
#include "node/facts/net_plugin.hpp"
#include "node/facts/port_speeds.hpp"
#include "node/facts/probes.hpp"
#include "node/facts/switch_ports.hpp"

namespace fabricgate::node {
namespace {

// Without persistence mode, the CUDA driver takes several seconds for each GPU.
constexpr double probe_seconds = 90;
// A switch port is only a help in a ticket, so a run does not wait long for it.
constexpr double switch_query_seconds = 3;
constexpr double script_seconds = 30;
constexpr double cable_seconds = 20;

// Whether this function is one of a CPU's own registers or counters, which no driver uses and no traffic crosses.
bool is_cpu_internal(const PciDevice& function) {
  constexpr std::array cpu_vendors{0x8086U, 0x1022U};  // the makers of x86 CPUs
  // Event collector, system peripheral, performance counters and instrumentation.
  constexpr std::array classes{0x0807U, 0x0880U, 0x1101U, 0x1300U};
  return has(cpu_vendors, function.vendor) && has(classes, function.class_code >> 8U) && function.driver.empty();
}

// The core compares devices in pairs, and drops a message that is longer than a line may be.
void check_captured_size(const std::string& root, const NodeFacts& facts) {
  const std::size_t devices = facts.pci.size() + facts.gpus.size() + facts.ports.size() + facts.interfaces.size();
  Limit{8192, "devices"}.check(root, devices);
  Limit{Stream::default_line_limit, "bytes of facts"}.check(root, to_line({.facts = facts}).size());
}

}  // namespace

FactCollector::FactCollector(Loop& loop, StagedNode staged, const Survey& survey,
                             std::function<void(const Message&)> reply)
    : loop_(loop),
      staged_(std::move(staged)),
      reply_(std::move(reply)),
      most_seconds_(survey.tool_seconds.value_or(probe_seconds)) {
  // Staged nodes share one machine on purpose.
  if (staged_.host.empty()) answer_.text = machine_id();
  try {
    const bool live = staged_.root.empty();
    NodeFacts collected = collect_facts(staged_.root, survey.probes, survey.vendors);
    // The core holds the facts of every node at once. On a two-socket Xeon, 400 of 500 functions are the CPUs' own.
    std::erase_if(collected.pci, is_cpu_internal);
    if (!live) check_captured_size(staged_.root, collected);
    const NodeFacts& facts = answer_.facts.emplace(std::move(collected));
    const GpuVendor& vendor = survey.vendors.of(facts);
    libraries_ = vendor.gpus.libraries;
    // A capture file already holds these facts of the node where it was made.
    if (!is_capture_file(staged_.root)) {
      const Env with_vendor_folders = read_scripts(survey);
      if (survey.gpus) query_library("cuda", &NodeFacts::cuda);
      if (survey.gpus && !facts.gpus.empty()) query_library("nccl", &NodeFacts::nccl, with_vendor_folders);
    }
    if (live && !facts.ports.empty()) {
      query_library("verbs", &NodeFacts::verbs);
      if (!survey.passive) query_library("libfabric", &NodeFacts::libfabric);
    }
    if (live && !survey.passive) query_switch_ports(facts);
    std::vector<NodeCommand> commands = commands_for(survey.probes, facts);
    std::ranges::move(commands_for(vendor.probes, facts), std::back_inserter(commands));
    for (const NodeCommand& command : commands) {
      if (!live || command.arguments.empty() || find_program(command.arguments[0]).empty()) continue;
      run(command.arguments[0], {command.arguments}, probe_seconds,
          [this, name = command.name](const Subprocess::Outcome& outcome) {
            if (outcome.succeeded()) answer_.facts->commands[name] = outcome.output;
          });
    }
    if (survey.links) read_links(*survey.links);
  } catch (const Error& error) {
    answer_.failure = {.id = error.id(), .message = error.what(), .remedy = error.remedy()};
  }
  count_down();
}

void FactCollector::run(const std::string& name, Command command, double seconds,
                        std::function<void(const Subprocess::Outcome&)> take) {
  command.env.merge(staged_.env());
  std::optional<Subprocess>& subprocess = subprocesses_.emplace_back();
  subprocess.emplace(loop_, command, "", std::min(seconds, most_seconds_),
                     [this, &subprocess, name, take = std::move(take)] {
                       if (subprocess->outcome().timed_out && !has(answer_.timed_out, name))
                         answer_.timed_out.push_back(name);
                       take(subprocess->outcome());
                       count_down();
                     });
  ++awaited_;
}

Env FactCollector::read_scripts(const Survey& survey) {
  const TreePath top = TreePath::top(staged_.root);
  std::map<std::string, ScriptEnv>& found = answer_.facts->scripts;
  std::vector<std::string> folders;
  for (const auto& [plugin, scripts] : survey.scripts) {
    const EnvScript* script = find_script(top, scripts);
    // Only a live node shows that the script is missing. A captured tree may just have left it out.
    if (script == nullptr && staged_.root.empty()) found[plugin] = {};
    if (script == nullptr) continue;
    if (!script->library_folder.empty()) folders.push_back(script->library_folder);
    ScriptEnv& changes = found[plugin];
    if (!staged_.root.empty()) {
      changes = read_captured(top, *script);
    } else if (find_program("bash").empty()) {
      changes = {.path = script->path, .error = "bash is not installed"};
    } else {
      run(script->path, sourcing_command(*script), script_seconds,
          [&changes, sourced = *script](const Subprocess::Outcome& outcome) {
            changes = read_sourced(sourced, outcome);
          });
    }
  }
  if (folders.empty()) return {};
  return {{"LD_LIBRARY_PATH", library_path(folders, environment_value("LD_LIBRARY_PATH"))}};
}

void FactCollector::query_switch_ports(const NodeFacts& facts) {
  for (NodeCommand& query : switch_port_queries(facts)) {
    std::string& program = query.arguments.front();
    // Distributions install these tools in /usr/sbin, which a job's PATH often lacks.
    if (find_program(program).empty()) program.insert(0, "/usr/sbin/");
    if (find_program(program).empty()) continue;
    run(program, {query.arguments}, switch_query_seconds,
        [this, name = query.name](const Subprocess::Outcome& outcome) {
          if (!outcome.succeeded()) return;
          switch_answers_[name] = outcome.output;
          set_switch_ports(switch_answers_, *answer_.facts);
        });
  }
}

void FactCollector::read_links(const LinkQuery& query) {
  answer_.links = collect_link_facts(staged_.root, query, *answer_.facts);
  if (!query.cables || !staged_.root.empty()) return;
  for (const NodeCommand& tool : cable_queries(*answer_.facts)) {
    const std::string name = split(tool.arguments.front(), "/").back();
    run(name, {tool.arguments}, cable_seconds, [this, name, pci = tool.name](const Subprocess::Outcome& outcome) {
      constexpr std::size_t longest_output = 65536;
      CableOutput& cable =
          answer_.links->cables.emplace_back(CableOutput{pci, outcome.output.substr(0, longest_output)});
      if (outcome.succeeded()) return;
      const std::vector<std::string> errors = split(outcome.errors.substr(0, longest_output), "\n");
      cable.failure = name + " " + outcome.exit.words + (errors.empty() ? "" : ": " + errors.front());
    });
  }
}

template <class Facts>
void FactCollector::query_library(const std::string& library, std::optional<Facts> NodeFacts::* member,
                                  const Env& env) {
  const Command command{.arguments = {own_program(), "probe", library, encode(libraries_)}, .env = env};
  run(library, command, probe_seconds, [this, library, member](const Subprocess::Outcome& outcome) {
    std::optional<Facts>& facts = (*answer_.facts).*member;
    facts = Facts{.error = "the process that queried " + library + " " + outcome.exit.words};
    if constexpr (std::is_same_v<Facts, CudaFacts>) facts->runtime = runtime_name(libraries_);
    for (const std::string& line : split(outcome.output, "\n")) {
      if (const auto message = from_line(line); message && message->facts) facts = (*message->facts).*member;
    }
  });
}

void FactCollector::count_down() {
  if (--awaited_ == 0) reply_(answer_);
}

int run_probe(std::string_view library, std::string_view gpu_libraries) {
  if (library == "env") return print_environment();
  const auto libraries = gpu_libraries.empty() ? built_in_vendor().gpus.libraries : decode<GpuLibraries>(gpu_libraries);
  NodeFacts facts;
  if (library == "cuda") facts.cuda = query_gpus(libraries);
  if (library == "nccl") facts.nccl.emplace(query_nccl(libraries)).offers = query_net_plugin(libraries.net_plugin_file);
  if (library == "verbs") facts.verbs.emplace(query_verbs()).port_gbps = query_port_speeds();
  if (library == "libfabric") facts.libfabric = query_libfabric();
  return write_all(STDOUT_FILENO, to_line({.kind = Kind::facts, .facts = facts})) ? 0 : 1;
}

}  // namespace fabricgate::node
