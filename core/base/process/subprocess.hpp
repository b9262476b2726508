#pragma once

#include "base/process/child.hpp"

namespace fabricgate::inline base {

// Runs a short command: writes `input` to it, collects all its output, and kills it at the time limit.
class Subprocess {
 public:
  struct Outcome {
    Exit exit;
    std::string output;
    std::string errors;
    bool succeeded() const { return exit.status == 0; }
  };

  // Throws Error "setup.program". `on_end` must not destroy the subprocess.
  Subprocess(Loop& loop, const Command& command, std::string_view input, double seconds, Loop::Callback on_end = {});

  bool ended() const { return ended_; }
  const Outcome& outcome() const { return outcome_; }

 private:
  void end(const Exit& exit);

  Outcome outcome_;
  bool ended_ = false;
  Loop::Callback on_end_;
  Child child_;
  Subscription limit_;
};

}  // namespace fabricgate::inline base
