#include "base/process/time_limit.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

namespace fabricgate::inline base {
namespace {

std::atomic<const TimeLimit*> running_limit;

void set_timer(long microseconds) {
  constexpr long million = 1000000;
  const itimerval timer{.it_value = {.tv_sec = microseconds / million, .tv_usec = microseconds % million}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace

TimeLimit::TimeLimit(double seconds, std::string output, int exit_status)
    : output_(std::move(output)), exit_status_(exit_status) {
  running_limit = this;
  (void)std::signal(SIGALRM, expire);
  set_timer(static_cast<long>(std::clamp(seconds * 1e6, 1.0, 1e14)));
}

TimeLimit::~TimeLimit() {
  set_timer(0);
  running_limit = nullptr;
}

void TimeLimit::expire(int /*signal*/) {
  const TimeLimit* limit = running_limit;
  if (limit == nullptr) return;
  [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, limit->output_.data(), limit->output_.size());
  _exit(limit->exit_status_);
}

}  // namespace fabricgate::inline base
