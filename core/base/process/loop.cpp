#include "base/process/loop.hpp"

#include <sys/wait.h>

#include <csignal>
#include <map>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

namespace fabricgate::inline base {
namespace {

namespace asio = boost::asio;
using Descriptor = asio::posix::stream_descriptor;

template <class Source>
struct Waiter {
  Source source;
  Loop::Callback callback;
};

// The subscription may be destroyed while its completion handler is already queued, so the handler holds only a weak
// pointer.
template <class Source>
auto completion(const std::shared_ptr<Waiter<Source>>& waiter) {
  return [weak = std::weak_ptr(waiter)](const boost::system::error_code& error) {
    if (const auto alive = weak.lock(); alive && error != asio::error::operation_aborted) alive->callback();
  };
}

void await_signal(const std::shared_ptr<Waiter<asio::signal_set>>& waiter) {
  waiter->source.async_wait([weak = std::weak_ptr(waiter)](const boost::system::error_code& error, int) {
    if (const auto alive = weak.lock(); alive && !error) {
      await_signal(alive);
      alive->callback();
    }
  });
}

}  // namespace

struct Loop::State {
  asio::io_context context{1};
  std::map<int, Descriptor> descriptors;
  std::map<int, std::weak_ptr<std::function<void(int)>>> children;
  Subscription child_signal;

  Subscription wait(int descriptor, Descriptor::wait_type type, Callback callback) {
    auto waiter = std::make_shared<Waiter<int>>(Waiter<int>{descriptor, std::move(callback)});
    descriptors.try_emplace(descriptor, context, descriptor).first->second.async_wait(type, completion(waiter));
    return waiter;
  }

  void reap() {
    std::vector<std::pair<std::weak_ptr<std::function<void(int)>>, int>> ended;
    std::erase_if(children, [&](const auto& child) {
      int status = 0;
      if (waitpid(child.first, &status, WNOHANG) == 0) return false;
      ended.emplace_back(child.second, status);
      return true;
    });
    for (const auto& [callback, status] : ended) {
      if (const auto alive = callback.lock()) (*alive)(status);
    }
  }
};

Loop::Loop() : state_(std::make_unique<State>()) {
  state_->child_signal = on_signal(SIGCHLD, [this] { state_->reap(); });
}

Loop::~Loop() = default;

bool Loop::run_until(const std::function<bool()>& done, Clock::time_point deadline) {
  while (!done()) {
    if (Clock::now() >= deadline) return false;
    state_->context.run_one_until(deadline);
  }
  return true;
}

Subscription Loop::after(double seconds, Callback callback) {
  using Timer = Waiter<asio::steady_timer>;
  auto waiter =
      std::make_shared<Timer>(Timer{asio::steady_timer(state_->context, from_now(seconds)), std::move(callback)});
  waiter->source.async_wait(completion(waiter));
  return waiter;
}

Subscription Loop::when_readable(int descriptor, Callback callback) {
  return state_->wait(descriptor, Descriptor::wait_read, std::move(callback));
}

Subscription Loop::when_writable(int descriptor, Callback callback) {
  return state_->wait(descriptor, Descriptor::wait_write, std::move(callback));
}

Subscription Loop::on_exit(int process, std::function<void(int)> callback) {
  auto kept = std::make_shared<std::function<void(int)>>(std::move(callback));
  state_->children[process] = kept;
  return kept;
}

Subscription Loop::on_signal(int signal, Callback callback) {
  struct sigaction current{};
  if (signal == SIGHUP && sigaction(signal, nullptr, &current) == 0 && current.sa_handler == SIG_IGN) return nullptr;
  std::shared_ptr<Waiter<asio::signal_set>> waiter(
      new Waiter<asio::signal_set>{asio::signal_set(state_->context, signal), std::move(callback)});
  await_signal(waiter);
  return waiter;
}

void Loop::forget(int descriptor) {
  if (auto entry = state_->descriptors.extract(descriptor)) entry.mapped().release();
}

}  // namespace fabricgate::inline base
