#include "exchange.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <stdexcept>
#include <thread>

namespace lab {
namespace {

using namespace std::chrono_literals;

template <class Value>
void send_all(int socket, std::span<const Value> values) {
  for (auto rest = std::as_bytes(values); !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) throw std::runtime_error("a peer has gone");
    if (sent > 0) rest = rest.subspan(sent);
  }
}

template <class Value>
std::vector<Value> receive_all(int socket, std::size_t count) {
  std::vector<Value> values(count);
  for (auto rest = std::as_writable_bytes(std::span(values)); !rest.empty();) {
    const ssize_t received = recv(socket, rest.data(), rest.size(), 0);
    if (received == 0 || (received < 0 && errno != EINTR)) throw std::runtime_error("a peer has gone");
    if (received > 0) rest = rest.subspan(received);
  }
  return values;
}

template <class Value>
void send_one(int socket, Value value) {
  send_all<Value>(socket, {&value, 1});
}

template <class Value>
Value receive_one(int socket) {
  return receive_all<Value>(socket, 1).front();
}

void send_floats(int socket, const Floats& values) {
  send_one<std::uint64_t>(socket, values.stretches().size());
  for (const Floats::Stretch& stretch : values.stretches()) {
    std::vector<float> tile(std::min(stretch.tile->size(), stretch.length));
    for (std::size_t index = 0; index < tile.size(); ++index) tile[index] = stretch.at(index);
    send_one<std::uint64_t>(socket, stretch.length);
    send_one<std::uint64_t>(socket, tile.size());
    send_all<float>(socket, tile);
  }
}

Floats receive_floats(int socket) {
  Floats values;
  for (auto left = receive_one<std::uint64_t>(socket); left > 0; --left) {
    const auto length = receive_one<std::uint64_t>(socket);
    values.append(Floats(receive_all<float>(socket, receive_one<std::uint64_t>(socket)), length));
  }
  return values;
}

// An abstract address: it leaves no file, and reaches no further than the lab's network namespace.
sockaddr_un address_of(const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return address;
}

const sockaddr* as_generic(const sockaddr_un& address) {
  return reinterpret_cast<const sockaddr*>(&address);
}

}  // namespace

Socket::Socket(int descriptor) : descriptor_(descriptor) {
  if (descriptor < 0) throw std::runtime_error("cannot open a socket");
}

Socket::~Socket() {
  close(descriptor_);
}

Exchange::Exchange(std::string name, int rank, int ranks)
    : name_(std::move(name)), rank_(rank), ranks_(ranks), listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_un address = address_of(name_ + "-" + std::to_string(rank));
  if (bind(listener_.get(), as_generic(address), sizeof address) != 0 || listen(listener_.get(), ranks) != 0)
    throw std::runtime_error("cannot listen for the other ranks");
}

int Exchange::socket_to(int peer) {
  if (outgoing_.contains(peer)) return outgoing_.at(peer).get();
  const int descriptor = outgoing_.emplace(peer, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)).first->second.get();
  const sockaddr_un address = address_of(name_ + "-" + std::to_string(peer));
  while (connect(descriptor, as_generic(address), sizeof address) != 0) {
    if (errno != ECONNREFUSED && errno != EINTR) throw std::runtime_error("cannot reach a peer");
    std::this_thread::sleep_for(5ms);
  }
  send_one(descriptor, rank_);
  return descriptor;
}

int Exchange::socket_from(int peer) {
  while (!incoming_.contains(peer)) {
    const int accepted = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
    if (accepted < 0 && errno != EINTR) throw std::runtime_error("cannot accept a peer");
    if (accepted >= 0) incoming_.emplace(receive_one<int>(accepted), accepted);
  }
  return incoming_.at(peer).get();
}

std::vector<Floats> Exchange::pass(const std::vector<Message>& messages, const std::vector<int>& senders,
                                   double bus_bytes, double busbw_gbs) {
  const auto start = std::chrono::steady_clock::now();
  // A send blocks until its peer reads, so each has a thread of its own.
  std::vector<std::future<void>> sends;
  sends.reserve(messages.size());
  for (const Message& message : messages) {
    sends.push_back(std::async(std::launch::async, [&message, busbw_gbs, socket = socket_to(message.peer)] {
      send_one(socket, busbw_gbs);
      send_floats(socket, message.values);
    }));
  }
  std::vector<Floats> received;
  for (const int peer : senders) {
    busbw_gbs = std::min(busbw_gbs, receive_one<double>(socket_from(peer)));
    received.push_back(receive_floats(socket_from(peer)));
  }
  for (std::future<void>& send : sends) send.get();
  std::this_thread::sleep_until(start + std::chrono::duration<double>(bus_bytes / (busbw_gbs * 1e9)));
  return received;
}

}  // namespace lab
