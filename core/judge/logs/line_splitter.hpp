#pragma once

#include "judge/logs/log_reader.hpp"

namespace fabricgate::judge {

// Splits one source's blocks of text into lines for a LogReader, and removes carriage returns, colour codes and NULs.
class LineSplitter {
 public:
  static constexpr std::size_t longest_line = 16U << 20U;

  LineSplitter(LogReader& reader, const std::string& name);

  // Throws Error "input.limit".
  void feed(std::string_view block);
  void finish();

 private:
  void deliver(std::string_view line, std::uint64_t number);

  LogReader& reader_;
  std::string name_;
  std::size_t source_;
  std::uint64_t lines_ = 0;
  char line_end_ = 0;
  std::string carried_;
  std::string cleaned_;
};

}  // namespace fabricgate::judge
