#pragma once

#include "base/limit.hpp"
#include "base/process/child.hpp"

namespace fabricgate::inline base {

// Runs a short command: writes `input` to it, collects all its output, and kills it at the time limit or when
// it prints too much.
class Subprocess {
 public:
  struct Outcome {
    Exit exit;
    std::string output;
    std::string errors;
    bool overflowed = false;  // it printed too much, and none of that was kept
    bool timed_out = false;
    bool succeeded() const { return exit.status == 0; }
  };

  // Throws Error "setup.program". `on_end` must not destroy the subprocess.
  Subprocess(Loop& loop, const Command& command, std::string_view input, double seconds, Loop::Callback on_end = {});

  // Replaces the limit on its output and errors together.
  void limit_output(const Limit& limit);

  bool ended() const { return ended_; }
  const Outcome& outcome() const { return outcome_; }

 private:
  void collect(std::string_view line, std::string& text);
  void end(const Exit& exit);

  Outcome outcome_;
  Limit output_limit_{.most = 64U << 20U, .memory_share = 128};
  std::uint64_t most_output_ = output_limit_.value();
  bool ended_ = false;
  Loop::Callback on_end_;
  Child child_;
  Subscription limit_;
};

}  // namespace fabricgate::inline base
