// The single lines of hccl_test's output, each behind any launcher's prefix.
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
  std::optional<double> factor;     // between two sizes
  std::optional<double> increment;  // in bytes
};

std::optional<Heading> read_heading(std::string_view line);
// The number of columns, if this line names them.
std::optional<std::size_t> read_column_names(std::string_view line);
std::optional<BenchmarkRow> read_row(std::string_view line, std::size_t columns);
// Whether it has a size of at least `least` before a bar.
bool starts_like_row(std::string_view line, std::uint64_t least);
std::optional<EchoedCommand> read_command(std::string_view line);
// Applies what the line sets or unsets of the variables that choose the link and the devices.
void read_variables(std::string_view line, Env& env);
bool is_error(std::string_view line);

}  // namespace fabricgate::hccl
