#pragma once

#include <set>

#include "judge/logs/warning.hpp"

namespace fabricgate::judge {

// Finds the errors that processes report outside NCCL's log: exceptions, and NCCL's last error as a program repeats it.
class ErrorLines {
 public:
  // Returns false for a line that shows no failure, whatever its words: a warning, or an exception that was caught.
  bool read(const OutputLine& line, const Place& place);

  // In torchrun's summary of a failure, this is the rank that the line is about.
  Speaker speaker_of(const OutputLine& line) const;

  std::map<Speaker, Warnings> errors;
  std::map<int, std::string> host_of_rank;  // from torchrun's summary

 private:
  // A traceback whose exception has not come yet.
  struct Traceback {
    std::uint64_t last_line = 0;
    bool was_caught = false;
    bool was_ignored = false;  // Python itself says that the process went on
  };

  bool read_frame(const OutputLine& line, const Place& place);
  bool read_exception(const OutputLine& line, const Place& place);
  void read_last_error(const OutputLine& line, const Place& place);
  bool read_torchrun(std::string_view message);
  Warning* add(std::string_view message, const OutputLine& line, const Place& place);

  std::map<Speaker, Traceback> tracebacks_;
  std::map<Speaker, std::uint64_t> last_error_labels_;  // where each "Last error:" is that still lacks its text
  std::optional<std::uint64_t> last_notice_;            // the last line that can introduce a caught exception
  bool notice_is_pythons_ = false;
  std::set<std::uint64_t> stopped_;  // the processes that torchrun itself ended
  std::string summary_host_;
  std::optional<int> summary_rank_;
};

}  // namespace fabricgate::judge
