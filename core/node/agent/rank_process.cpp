#include "node/agent/rank_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process/loop.hpp"
#include "base/units.hpp"
#include "model/protocol/message.hpp"
#include "node/engines/host/host_engine.hpp"
#include "node/engines/nccl/nccl_engine.hpp"

namespace fabricgate::node {
namespace {

std::atomic<bool> stopping = false;

// Talks to the parent agent over standard input and output. Anything else that is printed goes to standard error.
class PipeControl : public Control {
 public:
  PipeControl() : output_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    // Flush every line, so that a crash does not lose the end of the log.
    setvbuf(stdout, nullptr, _IOLBF, 0);
  }

  RankSpec receive_spec() {
    RankSpec spec = receive("the start message from the agent").launches.at(0).spec;
    hang_seconds_ = spec.hang_seconds;
    return spec;
  }

  void send(const Message& message) const { write_all(output_, to_line(message)); }

  void publish(const std::string& key, const std::string& text) override {
    send({.kind = Kind::publish, .key = key, .text = text});
  }
  std::string lookup(const std::string& key) override { return ask({.kind = Kind::lookup, .key = key}).text; }
  std::uint64_t minimum(const std::string& key, std::uint64_t value) override {
    return ask({.kind = Kind::minimum, .key = key, .number = value}).number;
  }
  void announce(const Identity& identity) override { send({.kind = Kind::identity, .identity = identity}); }
  void reduced(std::uint64_t max_bytes) override { send({.kind = Kind::reduced, .number = max_bytes}); }
  void connected(const HostLink& link) override { send({.kind = Kind::link, .link = link}); }
  void measured(const Measurement& measurement) override {
    send({.kind = Kind::measurement, .measurement = measurement});
  }
  void report(const HostReport& report) override { send({.kind = Kind::report, .report = report}); }
  // Only the first error is sent.
  void failed(const std::exception& error) override {
    if (std::exchange(has_failed_, true)) return;
    Finding failure{.id = "rank.failed"_id, .message = error.what()};
    if (const auto* known = dynamic_cast<const Error*>(&error)) {
      failure.id = known->id();
      failure.remedy = known->remedy();
    }
    send({.kind = Kind::failure, .failure = failure});
  }
  bool stop_requested() const override { return stopping; }

 private:
  // A rank has only one request outstanding at a time, so the next message is the reply.
  Message ask(const Message& question) {
    send(question);
    return receive("the other ranks");
  }

  Message receive(const std::string& awaited) {
    const auto deadline = from_now(hang_seconds_);
    while (incoming_.find('\n') == std::string::npos) {
      if (stopping) throw Error("rank.stopped"_id, "the run was stopped before this rank finished");
      if (Clock::now() > deadline) {
        throw Error("rank.hang"_id,
                    "timed out after " + format_figure(hang_seconds_) + " s while waiting for " + awaited);
      }
      pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
      if (poll(&input, 1, 100) <= 0) continue;
      std::array<char, 4096> block{};
      const ssize_t length = read(STDIN_FILENO, block.data(), block.size());
      if (length > 0) incoming_.append(block.data(), static_cast<std::size_t>(length));
      if (length == 0) stopping = true;
    }
    const std::size_t end = incoming_.find('\n');
    auto message = from_line(std::string_view(incoming_).substr(0, end));
    incoming_.erase(0, end + 1);
    if (!message) throw Error("rank.failed"_id, "the rank received a malformed message from its agent");
    return std::move(*message);
  }

  int output_;
  double hang_seconds_ = RankSpec().hang_seconds;
  std::string incoming_;
  bool has_failed_ = false;
};

void run_engine(const RankSpec& spec, Control& control) {
  if (spec.engine == Engine::host) return run_host_rank(spec, control);
  run_nccl_rank(spec, control);
}

}  // namespace

int run_rank_process() {
  std::signal(SIGTERM, [](int) { stopping = true; });
  PipeControl control;
  try {
    run_engine(control.receive_spec(), control);
    control.send({.kind = Kind::done});
    return 0;
  } catch (const std::exception& error) {
    control.failed(error);
    return 1;
  }
}

}  // namespace fabricgate::node
