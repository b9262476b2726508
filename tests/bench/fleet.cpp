// Times the core's side of N agents (512) on this machine: each on a channel of its own, as with ssh, and all behind
// one relay, as with Slurm and Kubernetes. The peer is a shell that starts the same number of agents and no more.
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <numeric>

#include "base/install.hpp"
#include "base/process/subprocess.hpp"
#include "cluster/fleet/counters.hpp"
#include "cluster/fleet/survey.hpp"
#include "cluster/launchers/local.hpp"
#include "fabricgate/text.hpp"

using namespace fabricgate;

namespace {

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void gather(cluster::Fleet& fleet, const Survey& survey) {
  if (!cluster::survey_fleet(fleet, survey, from_now(120)).findings.empty())
    throw std::runtime_error("an agent did not answer");
}

void report(const char* name, cluster::Fleet& fleet, Clock::time_point start, double peer_seconds) {
  gather(fleet, {.gpus = true});
  const double facts = seconds_since(start);
  start = Clock::now();
  std::vector<std::size_t> nodes(fleet.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  if (cluster::read_counters(fleet, nodes).size() != nodes.size())
    throw std::runtime_error("an agent sent no counters");
  const double further = seconds_since(start);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%-9s start and facts %5.2f s (%.1f x the shell), further command %5.2f s, core's peak %3ld MB\n", name,
              facts, facts / peer_seconds, further, usage.ru_maxrss * 1024 / 1000000);
}

void run(std::size_t count) {
  const std::string agent = installed("bin/fabricgate-agent");
  Loop loop;
  auto start = Clock::now();
  const Subprocess shell(
      loop, {{"sh", "-c", R"(for i in $(seq "$1"); do "$0" --version & done; wait)", agent, std::to_string(count)}}, "",
      120);
  loop.run_until([&] { return shell.ended(); });
  const double peer_seconds = seconds_since(start);
  std::printf("%zu agents; a shell starts them in %.2f s\n", count, peer_seconds);
  {
    start = Clock::now();
    cluster::Fleet fleet(loop);
    cluster::launch_local(fleet, std::vector<cluster::StagedNode>(count, {"node"}));
    report("direct", fleet, start, peer_seconds);
  }
  start = Clock::now();
  const std::string secret = random_hex(16);
  std::vector<Peer> peers;
  const auto hear = [&](std::string_view line) {
    peers.push_back({"node", {"127.0.0.1"}, *to_number<int>(split(line, " ").at(1))});
  };
  std::deque<Child> agents;
  while (agents.size() < count) {
    agents
        .emplace_back(loop, Command{{agent, "listen", "120", "0"}},
                      Child::Handlers{hear, [](std::string_view) {}, [](const Exit&) {}}, SIGKILL)
        .input()
        .write(secret + "\n");
  }
  if (!loop.run_until([&] { return peers.size() == count; }, from_now(120)))
    throw std::runtime_error("an agent did not listen");
  cluster::Fleet fleet(loop);
  fleet.add_relay({{agent, "relay"}}, peers, secret);
  report("by relay", fleet, start, peer_seconds);
}

}  // namespace

int main(int count, char** arguments) try {
  std::signal(SIGPIPE, SIG_IGN);
  allow_many_files();
  run(count > 1 ? to_number<std::size_t>(arguments[1]).value() : 512);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
