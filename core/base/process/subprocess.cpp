#include "base/process/subprocess.hpp"

#include <csignal>

#include "base/units.hpp"

namespace fabricgate::inline base {

Subprocess::Subprocess(Loop& loop, const Command& command, std::string_view input, double seconds,
                       Loop::Callback on_end)
    : on_end_(std::move(on_end)),
      child_(loop, command,
             {.on_output = [this](std::string_view line) { outcome_.output.append(line) += '\n'; },
              .on_error = [this](std::string_view line) { outcome_.errors.append(line) += '\n'; },
              .on_exit = [this](const Exit& exit) { end(exit); }},
             SIGKILL) {
  child_.input().write(input);
  child_.input().close_when_written();
  // Do not wait for the exit: a process that is stuck in a driver can survive even SIGKILL.
  limit_ = loop.after(seconds, [this, seconds] {
    child_.signal(SIGKILL);
    end({128 + SIGKILL, "did not end within " + format_figure(seconds) + " s"});
  });
}

void Subprocess::end(const Exit& exit) {
  if (ended_) return;
  ended_ = true;
  outcome_.exit = exit;
  if (on_end_) on_end_();
}

}  // namespace fabricgate::inline base
