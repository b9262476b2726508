// A line that NCCL did not print: the program's own, its framework's or its launcher's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fabricgate::judge {

// Which process printed a line, as far as the line shows. At most one member is set.
struct Speaker {
  std::optional<int> rank;    // from PyTorch's "[rank3]:"
  std::uint64_t process = 0;  // from vLLM's and Ray's "pid=701", or torchrun's "(pid: 701)"
  std::optional<int> task;    // from srun's or mpirun's label. A task may hold several ranks
  auto operator<=>(const Speaker&) const = default;
};

struct OutputLine {
  std::string_view text;
  std::string_view message;  // without the labels, times and levels that launchers and loggers put before it
  bool is_warning = false;   // a logger gave it that level

  bool is_indented() const { return labels().ends_with("  "); }
  Speaker speaker() const;
  std::string time() const;

 private:
  std::string_view labels() const { return text.substr(0, text.size() - message.size()); }
};

OutputLine parse_output_line(std::string_view line);

// The last timestamp in `text`, as "YYYY-MM-DD HH:MM:SS". The year is 0000 if the logger leaves it out, as PyTorch's
// and vLLM's do. Empty if there is none.
std::string time_in(std::string_view text);

}  // namespace fabricgate::judge
