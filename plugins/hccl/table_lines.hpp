// Parses single lines of hccl_test's output. A launcher may have put a prefix on each line.
#pragma once

#include "fabricgate/benchmark.hpp"

namespace fabricgate::hccl {

struct Heading {
  std::uint64_t min_bytes = 0;
  std::uint64_t max_bytes = 0;
};

// A command line that starts one of hccl_test's programs.
struct EchoedCommand {
  bool all_reduce = true;
  std::optional<int> ranks;
  std::optional<int> ranks_per_server;
  std::optional<double> factor;     // the ratio of each size to the previous size
  std::optional<double> increment;  // in bytes
};

std::optional<Heading> read_heading(std::string_view line);
// The number of columns, if this line names them.
std::optional<std::size_t> read_column_names(std::string_view line);
std::optional<BenchmarkRow> read_row(std::string_view line, std::size_t columns);
// Whether the line has a size of at least `least` before a `|`.
bool starts_like_row(std::string_view line, std::uint64_t least);
std::optional<EchoedCommand> read_command(std::string_view line);
// Updates `env` if the line sets or unsets a variable that chooses the link or the devices.
void read_variables(std::string_view line, Env& env);
bool is_error(std::string_view line);

}  // namespace fabricgate::hccl
