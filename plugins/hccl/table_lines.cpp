#include "table_lines.hpp"

#include <cmath>
#include <span>

#include "devices.hpp"
#include "fabricgate/text.hpp"
#include "link.hpp"

namespace fabricgate::hccl {
namespace {

constexpr std::string_view digits = "0123456789";

// The number must be followed by a comma; otherwise the line may have been cut off in the middle of it.
std::optional<std::uint64_t> number_after(std::string_view line, std::string_view label) {
  const std::size_t at = line.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  line.remove_prefix(at + label.size());
  if (!contains(line, ",")) return std::nullopt;
  return to_number<std::uint64_t>(trim(line.substr(0, line.find(','))));
}

// The size may follow a launcher's prefix, such as "0: ", "[0] " or "[1,0]<stdout>:".
std::optional<std::uint64_t> size_in(std::string_view cell) {
  const std::size_t before = cell.find_last_not_of(digits);
  if (before == std::string_view::npos) return to_number<std::uint64_t>(cell);
  return contains(" \t:]>", cell.substr(before, 1)) ? to_number<std::uint64_t>(cell.substr(before + 1)) : std::nullopt;
}

bool is_comment(std::string_view line) {
  return trim(line).starts_with('#');
}

// Parses a size in bytes, such as "4096" or "8M".
std::optional<double> read_bytes(std::string_view word) {
  const std::size_t unit = word.empty() ? std::string_view::npos : std::string_view("kmg").find(lower(word.back()));
  if (unit == std::string_view::npos) return to_number<double>(word);
  const auto count = to_number<double>(word.substr(0, word.size() - 1));
  return count ? std::optional(*count * std::pow(1024.0, static_cast<double>(unit + 1))) : std::nullopt;
}

void read_options(std::span<const std::string> words, EchoedCommand& command) {
  for (std::size_t index = 0; index + 1 < words.size(); ++index) {
    const std::string& option = words[index];
    const std::string& value = words[index + 1];
    if (option == "-p" || option == "--npus") command.ranks_per_server = to_number<int>(value);
    if (option == "-f" || option == "--stepfactor") command.factor = to_number<double>(value);
    if (option == "-i" || option == "--stepbytes") command.increment = read_bytes(value);
  }
}

}  // namespace

std::optional<Heading> read_heading(std::string_view line) {
  const auto least = number_after(line, "the minbytes is");
  const auto most = least ? number_after(line, "maxbytes is") : std::nullopt;
  if (!least || !most) return std::nullopt;
  return Heading{*least, *most};
}

std::optional<std::size_t> read_column_names(std::string_view line) {
  const std::size_t at = line.find("data_size");
  if (at == std::string_view::npos) return std::nullopt;
  std::string packed(line.substr(at));
  std::erase_if(packed, [](char letter) { return contains(" \t:", {&letter, 1}); });
  const std::vector<std::string> names = split(packed, "|");
  const bool ours = names.size() >= 4 && names[0] == "data_size(Bytes)" &&
                    (names[1] == "aveg_time(us)" || names[1] == "avg_time(us)") && names.back() == "check_result";
  return ours ? std::optional(names.size()) : std::nullopt;
}

std::optional<BenchmarkRow> read_row(std::string_view line, std::size_t columns) {
  const std::vector<std::string> cells = split(line, "|");
  if (cells.size() < columns) return std::nullopt;
  const std::size_t first = cells.size() - columns;
  const auto bytes = size_in(cells[first]);
  const auto time = to_number<double>(cells[first + 1]);
  if (!bytes || *bytes == 0 || !time || !std::isfinite(*time) || *time <= 0) return std::nullopt;
  if (!std::isfinite(static_cast<double>(*bytes) / *time)) return std::nullopt;
  BenchmarkRow row{.bytes = *bytes, .time_us = *time};
  const std::string& result = cells.back();
  if (result.starts_with("NULL")) return row;
  if (!result.starts_with("success") && !result.starts_with("failed")) return std::nullopt;
  row.correct = result.starts_with("success");
  return row;
}

bool starts_like_row(std::string_view line, std::uint64_t least) {
  if (!contains(line, "|") || trim(line).starts_with('|')) return false;
  const std::vector<std::string> cells = split(line.substr(0, line.rfind('|')), "|");
  return std::ranges::any_of(cells, [&](const std::string& cell) { return size_in(cell) >= least; });
}

std::optional<EchoedCommand> read_command(std::string_view line) {
  constexpr std::array programs{"all_reduce_test", "all_gather_test",     "all_gatherv_test",    "alltoall_test",
                                "alltoallv_test",  "alltoallvc_test",     "broadcast_test",      "reduce_test",
                                "scatter_test",    "reduce_scatter_test", "reduce_scatterv_test"};
  if (!contains(line, "_test") || is_comment(line)) return std::nullopt;
  const std::vector<std::string> words = split(line, " \t'\"=");
  EchoedCommand command;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string next = index + 1 < words.size() ? words[index + 1] : "";
    const std::string name = words[index].substr(words[index].rfind('/') + 1);
    // Stop at the program's name: before it -n counts ranks, but after it -n counts iterations.
    if (has(programs, name) && (command.ranks || (next.size() > 1 && next.starts_with('-')))) {
      command.all_reduce = name == programs.front();
      read_options(std::span(words).subspan(index + 1), command);
      return command;
    }
    if (!has(std::array{"-n", "-np", "--np"}, words[index])) continue;
    if (const auto ranks = to_number<int>(next); ranks > 0) command.ranks = ranks;
  }
  return std::nullopt;
}

void read_variables(std::string_view line, Env& env) {
  if ((!contains(line, "HCCL_") && !contains(line, "ASCEND_")) || is_comment(line)) return;
  bool unsets = false;
  for (std::string word : split(line, " \t;")) {
    std::erase_if(word, [](char letter) { return letter == '"' || letter == '\''; });
    unsets = word == "unset" || (unsets && word != "export");
    for (const std::string name : {pcie_variable, roce_variable, visible_variable, test_devices_variable}) {
      if (unsets && word == name) env.erase(name);
      if (word.starts_with(name + "=")) env[name] = word.substr(name.size() + 1);
    }
  }
}

bool is_error(std::string_view line) {
  constexpr std::array marks{"hccl interface return err",
                             "acl interface return err",
                             "This is an error in ",
                             "[ERROR] HCCL(",
                             "exited on signal",
                             "BAD TERMINATION OF",
                             "exited with non-zero status",
                             "a non-zero exit code",
                             "Segmentation fault",
                             "Bus error",
                             "(core dumped)"};
  return (contains(line, "srun: error: ") && contains(line, ": task")) ||
         std::ranges::any_of(marks, [&](const char* mark) { return contains(line, mark); });
}

}  // namespace fabricgate::hccl
