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
#include "node/agent/shutdown_monitor.hpp"

namespace fabricgate::node {
namespace {

// Connects an Agent to the core's input and output streams, until shutdown.
class Service {
 public:
  Service(Loop& loop, ShutdownMonitor& shutdown, const StagedNode& staged, Stream& output)
      : shutdown_(shutdown),
        output_(output),
        agent_(loop, staged, [&output](const Message& message) { output.write(to_line(message)); }) {
    shutdown.reset_timeout();
  }

  void on_line(std::string_view line) {
    shutdown_.reset_timeout();
    if (const auto message = from_line(line); message && !shutdown_.requested()) agent_.handle(*message);
  }

  void end() {
    // Tell the core about the shutdown first, so that the core does not blame the ranks when they exit.
    output_.write(
        to_line({.kind = Kind::lost,
                 .text = "the node's agent received a signal or lost contact with fabricgate, and shut down"}));
    agent_.end_all_ranks();
  }

 private:
  ShutdownMonitor& shutdown_;
  Stream& output_;
  Agent agent_;
};

// Listens on every address: IPv6 and IPv4 if the host has IPv6, else IPv4 only. Sets `port` to the port that was bound.
int open_listener(int& port) {
  const int on = 1;
  const int off = 0;
  for (const int family : {AF_INET6, AF_INET}) {
    const int listener = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0) continue;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    if (family == AF_INET6) setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
    // This struct also works for IPv4: the port is at the same offset, and an all-zero address means "any" in both.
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

// Compares in constant time, so that the timing does not reveal where the first difference is.
bool is_secret(std::string_view offered, const std::string& secret) {
  std::size_t difference = offered.size() ^ secret.size();
  for (std::size_t index = 0; index < std::min(offered.size(), secret.size()); ++index) {
    difference |= static_cast<unsigned char>(offered[index] ^ secret[index]);
  }
  return difference == 0;
}

class Listener {
 public:
  Listener(Loop& loop, ShutdownMonitor& shutdown, const std::string& secret, int socket)
      : loop_(loop), shutdown_(shutdown), secret_(secret), socket_(socket) {
    accept_clients();
  }

  // Returns false if the core never connected.
  bool end() {
    if (service_) service_->end();
    return service_.has_value();
  }

 private:
  void accept_clients() {
    constexpr std::size_t max_unauthenticated = 64;
    for (int connection = 0; (connection = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      if (clients_.size() == max_unauthenticated) clients_.pop_front();
      Stream& client = clients_.emplace_back(loop_, connection);
      client.limit_lines(secret_.size());
      client.read_lines([this, &client](std::string_view line) { on_line(client, line); },
                        [this, &client] {
                          if (&client == core_) shutdown_.trigger()();
                        });
    }
    accepting_ = loop_.when_readable(socket_, [this] { accept_clients(); });
  }

  void on_line(Stream& client, std::string_view line) {
    if (&client == core_) return service_->on_line(line);
    if (core_ != nullptr || !is_secret(line, secret_)) return client.close();
    core_ = &client;
    client.limit_lines(Stream::default_line_limit);
    accepting_.reset();
    loop_.forget(socket_);
    close(socket_);
    service_.emplace(loop_, shutdown_, StagedNode(), client);
  }

  Loop& loop_;
  ShutdownMonitor& shutdown_;
  const std::string& secret_;
  int socket_;
  Subscription accepting_;
  std::list<Stream> clients_;
  const Stream* core_ = nullptr;
  std::optional<Service> service_;
};

}  // namespace

int serve(const StagedNode& staged) {
  Loop loop;
  ShutdownMonitor shutdown(loop, ShutdownMonitor::silence_seconds);
  Stream input(loop, STDIN_FILENO);
  Stream output(loop, STDOUT_FILENO);
  Service service(loop, shutdown, staged, output);
  input.read_lines([&](std::string_view line) { service.on_line(line); }, shutdown.trigger());
  shutdown.wait();
  service.end();
  return 0;
}

int listen_and_serve(const std::string& secret, int port, double wait_seconds) {
  Loop loop;
  ShutdownMonitor shutdown(loop, wait_seconds);
  Listener listener(loop, shutdown, secret, open_listener(port));
  write_all(STDOUT_FILENO, std::string(listening_mark) + std::to_string(port) + " " + host_name() + " " +
                               environment_value("SLURMD_NODENAME") + "\n");
  shutdown.wait();
  if (!listener.end()) throw Error("setup.listen"_id, "fabricgate did not connect to this node's agent");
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
