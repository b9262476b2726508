#pragma once

#include "judge/logs/warning.hpp"

namespace fabricgate::judge {

// Finds the errors that processes report outside NCCL's log: exceptions, and NCCL's last error as a program repeats it.
class ErrorLines {
 public:
  // Returns false for a traceback that the process caught and only logged, which is no failure.
  bool read(const OutputLine& line, const Place& place);

  // In torchrun's summary of a failure, this is the rank that the line is about.
  Speaker speaker_of(const OutputLine& line) const;
  bool has_fatal() const;

  std::map<Speaker, Warnings> errors;
  std::map<int, std::string> host_of_rank;  // from torchrun's summary

 private:
  bool read_exception(const OutputLine& line, const Place& place);
  void read_last_error(const OutputLine& line, const Place& place);
  void read_summary(std::string_view message);
  Warning* add(std::string_view message, const OutputLine& line, const Place& place);

  std::map<Speaker, std::uint64_t> last_error_labels_;  // where each "Last error:" is that still lacks its text
  std::optional<std::uint64_t> last_frame_;
  int ignored_tracebacks_ = 0;  // those that Python announced, and whose exception has not come yet
  std::uint64_t last_ignored_ = 0;
  std::string summary_host_;
  std::optional<int> summary_rank_;
};

}  // namespace fabricgate::judge
