#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "model/protocol/meeting.hpp"
#include "node/agent/agent.hpp"
#include "node/agent/modes.hpp"
#include "node/agent/tether.hpp"

namespace fabricgate::node {
namespace {

// An Agent on a channel, until the tether is cut.
class Service {
 public:
  Service(Loop& loop, Tether& tether, const Stage& stage, Stream& output)
      : tether_(tether),
        output_(output),
        agent_(loop, stage, [&output](const Message& message) { output.write(to_line(message)); }) {
    tether.heard();
  }

  void hear(std::string_view line) {
    tether_.heard();
    if (const auto message = from_line(line); message && !tether_.is_cut()) agent_.obey(*message);
  }

  void end() {
    // The core must not take the exits that follow for faults of the ranks.
    output_.write(to_line({.kind = Kind::lost, .text = "its agent was told to end"}));
    agent_.end_all_ranks();
  }

 private:
  Tether& tether_;
  Stream& output_;
  Agent agent_;
};

// On every address, of both families where the host has IPv6. Sets the port that it got.
int open_listener(int& port) {
  const int on = 1;
  const int off = 0;
  for (const int family : {AF_INET6, AF_INET}) {
    const int listener = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0) continue;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    if (family == AF_INET6) setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
    // Both families keep the port in the same place, and all zeros is any address.
    sockaddr_in6 address{.sin6_family = static_cast<sa_family_t>(family),
                         .sin6_port = htons(static_cast<std::uint16_t>(port))};
    socklen_t length = sizeof(address);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener, generic, length) == 0 && listen(listener, 64) == 0 &&
        getsockname(listener, generic, &length) == 0) {
      port = ntohs(address.sin6_port);
      return listener;
    }
    close(listener);
  }
  throw Error("setup.listen"_id, "cannot listen on port " + std::to_string(port) + ": " + std::strerror(errno));
}

// It takes as long wherever the two differ.
bool is_secret(std::string_view offered, const std::string& secret) {
  std::size_t difference = offered.size() ^ secret.size();
  for (std::size_t index = 0; index < std::min(offered.size(), secret.size()); ++index) {
    difference |= static_cast<unsigned char>(offered[index] ^ secret[index]);
  }
  return difference == 0;
}

class Listener {
 public:
  Listener(Loop& loop, Tether& tether, const std::string& secret, int socket)
      : loop_(loop), tether_(tether), secret_(secret), socket_(socket) {
    accept_callers();
  }

  // False if no core came.
  bool end() {
    if (service_) service_->end();
    return service_.has_value();
  }

 private:
  void accept_callers() {
    constexpr std::size_t most_strangers = 64;
    for (int connection = 0; (connection = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      if (callers_.size() == most_strangers) callers_.pop_front();
      Stream& caller = callers_.emplace_back(loop_, connection);
      caller.limit_lines(secret_.size());
      caller.read_lines([this, &caller](std::string_view line) { hear(caller, line); },
                        [this, &caller] {
                          if (&caller == core_) tether_.cutter()();
                        });
    }
    accepting_ = loop_.when_readable(socket_, [this] { accept_callers(); });
  }

  void hear(Stream& caller, std::string_view line) {
    if (&caller == core_) return service_->hear(line);
    if (core_ != nullptr || !is_secret(line, secret_)) return caller.close();
    core_ = &caller;
    caller.limit_lines(Stream::usual_longest_line);
    accepting_.reset();
    loop_.forget(socket_);
    close(socket_);
    service_.emplace(loop_, tether_, Stage(), caller);
  }

  Loop& loop_;
  Tether& tether_;
  const std::string& secret_;
  int socket_;
  Subscription accepting_;
  std::list<Stream> callers_;
  const Stream* core_ = nullptr;
  std::optional<Service> service_;
};

}  // namespace

int serve(const Stage& stage) {
  Loop loop;
  Tether tether(loop, Tether::silence_seconds);
  Stream input(loop, STDIN_FILENO);
  Stream output(loop, STDOUT_FILENO);
  Service service(loop, tether, stage, output);
  input.read_lines([&](std::string_view line) { service.hear(line); }, tether.cutter());
  tether.wait();
  service.end();
  return 0;
}

int listen_and_serve(const std::string& secret, int port, double wait_seconds) {
  Loop loop;
  Tether tether(loop, wait_seconds);
  Listener listener(loop, tether, secret, open_listener(port));
  write_all(STDOUT_FILENO, std::string(listening_mark) + std::to_string(port) + " " + host_name() + " " +
                               environment_value("SLURMD_NODENAME") + "\n");
  tether.wait();
  if (!listener.end()) throw Error("setup.listen"_id, "no core connected");
  return 0;
}

std::string take_secret() {
  std::string secret = environment_value(secret_variable);
  unsetenv(secret_variable);
  if (secret.empty()) {
    for (char letter = 0; secret.size() < 256 && read(STDIN_FILENO, &letter, 1) == 1 && letter != '\n';)
      secret += letter;
  }
  if (secret.size() < 16)
    throw Error("setup.listen"_id, std::string(secret_variable) + " must hold a secret of 16 characters or more");
  return secret;
}

}  // namespace fabricgate::node
