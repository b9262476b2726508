#include "base/process/subprocess.hpp"

#include <csignal>

#include "base/units.hpp"

namespace fabricgate::inline base {

Subprocess::Subprocess(Loop& loop, const Command& command, std::string_view input, double seconds,
                       Loop::Callback on_end)
    : on_end_(std::move(on_end)),
      child_(loop, command,
             {.on_output = [this](std::string_view line) { collect(line, outcome_.output); },
              .on_error = [this](std::string_view line) { collect(line, outcome_.errors); },
              .on_exit = [this](const Exit& exit) { end(exit); }},
             SIGKILL) {
  child_.input().write(input);
  child_.input().close_when_written();
  // Do not wait for the exit: a process that is stuck in a driver can survive even SIGKILL.
  limit_ = loop.after(seconds, [this, seconds] {
    child_.signal(SIGKILL);
    outcome_.timed_out = !ended_;
    end({128 + SIGKILL, "did not end within " + format_figure(seconds) + " s"});
  });
}

void Subprocess::collect(std::string_view line, std::string& text) {
  if (ended_) return;
  if (outcome_.output.size() + outcome_.errors.size() + line.size() < most_output_) {
    text.append(line) += '\n';
    return;
  }
  child_.signal(SIGKILL);
  outcome_ = {.overflowed = true};
  end({128 + SIGKILL, "printed more than " + output_limit_.text()});
}

void Subprocess::limit_output(const Limit& limit) {
  output_limit_ = limit;
  most_output_ = limit.value();
}

void Subprocess::end(const Exit& exit) {
  if (ended_) return;
  ended_ = true;
  outcome_.exit = exit;
  if (on_end_) on_end_();
}

}  // namespace fabricgate::inline base
