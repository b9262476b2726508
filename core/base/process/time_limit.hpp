#pragma once

#include <string>

namespace fabricgate::inline base {

// Ends the process if this object still exists after `seconds`, whatever the process is waiting for. It first writes
// `output` to standard output. Only one can exist at a time.
class TimeLimit {
 public:
  TimeLimit(double seconds, std::string output, int exit_status);
  ~TimeLimit();
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;

 private:
  static void expire(int signal);

  std::string output_;
  int exit_status_;
};

}  // namespace fabricgate::inline base
