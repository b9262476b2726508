#include "node/agent/agent.hpp"

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/install.hpp"
#include "node/facts/counters.hpp"
#include "node/facts/env_script.hpp"

namespace fabricgate::node {
namespace {

// How long a rank gets to abort its communicator before it is killed. An abort leaves the GPU in a better state.
constexpr double stop_grace_seconds = 2;
// The exit status that a shell returns for a command that it cannot find.
constexpr int cannot_start_status = 127;

}  // namespace

Agent::Agent(Loop& loop, StagedNode staged, Send send)
    : loop_(loop), staged_(std::move(staged)), send_(std::move(send)) {
  send_({.kind = Kind::hello, .number = protocol_version});
}

void Agent::handle(const Message& message) {
  ranks_.remove_if([](const Rank& rank) { return !rank.process || !rank.process->running(); });
  if (message.kind == Kind::ping) send_({.kind = Kind::pong, .number = message.number});
  if (message.kind == Kind::count)
    send_({.kind = Kind::counters,
           .counters = staged_.root.empty() ? read_port_counters(TreePath::top(""), false, {"*"})
                                            : std::vector<PortCounters>()});
  if (message.kind == Kind::survey) fact_collector_.emplace(loop_, staged_, message.survey.value_or(Survey()), send_);
  for (const RankLaunch& launch : message.launches) start(message.job, launch);
  for (Rank& rank : ranks_) {
    if (rank.job != message.job || !rank.process) continue;
    if (message.kind == Kind::stop) stop(rank);
    if (message.kind == Kind::value && (message.rank < 0 || message.rank == rank.rank)) {
      rank.process->input().write(to_line(message));
    }
  }
}

void Agent::start(int job, const RankLaunch& launch) {
  Rank& rank = ranks_.emplace_back();
  rank.job = job;
  rank.rank = launch.spec.rank;
  const bool built_in = launch.program.empty();
  Command command{.arguments = built_in ? std::vector<std::string>{own_program(), "rank"} : launch.program,
                  .env = launch.env,
                  .unset_env = launch.unset_env};
  command.env.merge(staged_.env());
  if (!launch.library_folders.empty()) {
    std::string& path = command.env.try_emplace("LD_LIBRARY_PATH", environment_value("LD_LIBRARY_PATH")).first->second;
    path = library_path(launch.library_folders, path);
  }
  const auto ended = [this, &rank, built_in](const Exit& exit) {
    if (!built_in && exit.status == 0) send_for(rank, {.kind = Kind::done});
    send_for(rank, {.kind = Kind::exit, .text = exit.words, .number = static_cast<std::uint64_t>(exit.status)});
  };
  const auto on_output = [this, &rank, built_in](std::string_view line) {
    if (!built_in) return buffer_log(rank, line);
    if (auto message = from_line(line)) send_for(rank, std::move(*message));
  };
  try {
    rank.process.emplace(loop_, command,
                         Child::Handlers{.on_output = on_output,
                                         .on_error = [this, &rank](std::string_view line) { buffer_log(rank, line); },
                                         .on_exit =
                                             [this, &rank, ended](const Exit& exit) {
                                               send_log(rank);
                                               ended(exit);
                                             }},
                         SIGKILL);
  } catch (const Error& error) {
    return ended({.status = cannot_start_status, .words = std::string("did not start: ") + error.what()});
  }
  send_for(rank, {.kind = Kind::started, .number = static_cast<std::uint64_t>(rank.process->process())});
  if (!built_in) return rank.process->input().close();
  rank.process->input().write(to_line({.kind = Kind::start, .launches = {{.spec = launch.spec}}}));
}

void Agent::stop(Rank& rank) {
  if (!rank.process || rank.kill_timer) return;
  rank.process->signal(SIGTERM);
  rank.kill_timer = loop_.after(stop_grace_seconds, [&rank] { rank.process->signal(SIGKILL); });
}

void Agent::end_all_ranks() {
  for (Rank& rank : ranks_) stop(rank);
  const auto runs = [](const Rank& rank) { return rank.process && rank.process->running(); };
  loop_.run_until([&] { return std::ranges::none_of(ranks_, runs); }, from_now(stop_grace_seconds + 1));
}

void Agent::send_for(const Rank& rank, Message message) {
  message.job = rank.job;
  message.rank = rank.rank;
  send_(message);
}

// Log lines are sent in batches, so that a rank with a verbose log does not flood the core with messages.
void Agent::buffer_log(Rank& rank, std::string_view line) {
  constexpr std::size_t batch_bytes = 65536;
  constexpr double batch_seconds = 0.1;
  if (rank.log.empty()) rank.log_timer = loop_.after(batch_seconds, [this, &rank] { send_log(rank); });
  rank.log.append(line) += '\n';
  if (rank.log.size() >= batch_bytes) send_log(rank);
}

void Agent::send_log(Rank& rank) {
  if (!rank.log.empty()) send_for(rank, {.kind = Kind::log, .text = std::exchange(rank.log, {})});
}

}  // namespace fabricgate::node
