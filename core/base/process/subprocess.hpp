#pragma once

#include "base/process/child.hpp"

namespace fabricgate::inline base {

// A short command that is given its input, and whose whole output is wanted within a time limit.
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
