#pragma once

#include <string>

namespace fabricgate::inline base {

// Ends the process if this object still exists after `seconds`, whatever the process is waiting for. Only one can exist
// at a time.
class TimeLimit {
 public:
  // All of it is made beforehand, because a signal handler can do very little.
  struct Ending {
    std::string output;  // for standard output
    int exit_status = 0;
    std::string draft;  // if set, this file is renamed to `target`; it is removed if the limit is kept
    std::string target;
  };

  TimeLimit(double seconds, Ending ending);
  ~TimeLimit();
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;

 private:
  Ending ending_;
};

}  // namespace fabricgate::inline base
