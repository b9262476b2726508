#include "node/agent/agent.hpp"

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/install.hpp"
#include "node/agent/counters.hpp"

namespace fabricgate::node {
namespace {

// Time for a rank to abort its communicator, which leaves the GPU in a better state than a kill.
constexpr double stop_grace_seconds = 2;

}  // namespace

Agent::Agent(Loop& loop, Stage stage, Send send) : loop_(loop), stage_(std::move(stage)), send_(std::move(send)) {
  send_({.kind = Kind::hello, .number = protocol_version});
}

void Agent::obey(const Message& message) {
  ranks_.remove_if([](const Rank& rank) { return !rank.process || !rank.process->running(); });
  if (message.kind == Kind::ping) send_({.kind = Kind::pong});
  if (message.kind == Kind::count)
    send_(
        {.kind = Kind::counters, .counters = stage_.root.empty() ? read_port_counters() : std::vector<PortCounters>()});
  if (message.kind == Kind::survey) surveyor_.emplace(loop_, stage_, message.survey.value_or(Survey()), send_);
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
  const bool ours = launch.program.empty();
  Command command{ours ? std::vector<std::string>{own_program(), "rank"} : launch.program, launch.env,
                  launch.unset_env};
  command.env.merge(stage_.env());
  const auto ended = [this, &rank, ours](const Exit& exit) {
    if (!ours && exit.status == 0) tell(rank, {.kind = Kind::done});
    tell(rank, {.kind = Kind::exit, .text = exit.words, .number = static_cast<std::uint64_t>(exit.status)});
  };
  const auto spoke = [this, &rank, ours](std::string_view line) {
    if (!ours) return keep_log(rank, line);
    if (auto message = from_line(line)) tell(rank, std::move(*message));
  };
  try {
    rank.process.emplace(loop_, command,
                         Child::Handlers{.on_output = spoke,
                                         .on_error = [this, &rank](std::string_view line) { keep_log(rank, line); },
                                         .on_exit =
                                             [this, &rank, ended](const Exit& exit) {
                                               send_log(rank);
                                               ended(exit);
                                             }},
                         SIGKILL);
  } catch (const Error& error) {
    return ended({127, std::string("did not start: ") + error.what()});
  }
  tell(rank, {.kind = Kind::started, .number = static_cast<std::uint64_t>(rank.process->process())});
  if (!ours) return rank.process->input().close();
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

void Agent::tell(const Rank& rank, Message message) {
  message.job = rank.job;
  message.rank = rank.rank;
  send_(message);
}

// Lines go in batches, so that a talkative rank costs few messages.
void Agent::keep_log(Rank& rank, std::string_view line) {
  constexpr std::size_t batch_bytes = 65536;
  if (rank.log.empty()) rank.log_timer = loop_.after(0.1, [this, &rank] { send_log(rank); });
  rank.log.append(line) += '\n';
  if (rank.log.size() >= batch_bytes) send_log(rank);
}

void Agent::send_log(Rank& rank) {
  if (!rank.log.empty()) tell(rank, {.kind = Kind::log, .text = std::exchange(rank.log, {})});
}

}  // namespace fabricgate::node
