#include "base/process/time_limit.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>

namespace fabricgate::inline base {
namespace {

std::atomic<const TimeLimit::Ending*> prepared_ending;

void expire(int /*signal*/) {
  const TimeLimit::Ending* ending = prepared_ending;
  if (ending == nullptr) return;
  if (!ending->draft.empty()) (void)std::rename(ending->draft.c_str(), ending->target.c_str());
  [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, ending->output.data(), ending->output.size());
  _exit(ending->exit_status);
}

void set_timer(long microseconds) {
  constexpr long million = 1000000;
  const itimerval timer{.it_value = {.tv_sec = microseconds / million, .tv_usec = microseconds % million}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace

TimeLimit::TimeLimit(double seconds, Ending ending) : ending_(std::move(ending)) {
  prepared_ending = &ending_;
  (void)std::signal(SIGALRM, expire);
  set_timer(static_cast<long>(std::clamp(seconds * 1e6, 1.0, 1e14)));
}

TimeLimit::~TimeLimit() {
  set_timer(0);
  prepared_ending = nullptr;
  if (!ending_.draft.empty()) unlink(ending_.draft.c_str());
}

}  // namespace fabricgate::inline base
