#include "output.hpp"

#include <cmath>

#include "fabricgate/text.hpp"
#include "link.hpp"
#include "table_lines.hpp"

namespace fabricgate::hccl {
namespace {

constexpr std::size_t usual_columns = 4;

struct Run {
  std::optional<EchoedCommand> command;
  Env env;  // as far as the text shows it
  std::optional<Heading> heading;
  std::optional<std::size_t> columns;
  std::vector<BenchmarkRow> rows;
  bool broken_row = false;
  std::vector<Quote> errors;

  bool began() const { return heading || columns; }
};

// The heading gives the range, and only the rows show the step. Where they leave it open, the smallest is taken.
double next_size(const std::vector<BenchmarkRow>& rows) {
  const auto size = [&](std::size_t index) { return static_cast<double>(rows[index].bytes); };
  const double last = size(rows.size() - 1);
  if (rows.size() == 1) return last + 1;
  const double factor = size(1) / size(0);
  double step = last;
  bool multiplies = rows.size() > 2;
  for (std::size_t index = 1; index < rows.size(); ++index) {
    step = std::min(step, size(index) - size(index - 1));
    multiplies = multiplies && std::abs(size(index - 1) * factor - size(index)) <= 1 + factor;
  }
  return multiplies ? std::floor(last * factor) : last + step;
}

bool is_complete(const Run& run) {
  if (!run.heading || run.rows.empty() || run.broken_row) return false;
  const auto [least, most] = *run.heading;
  if (run.rows.front().bytes > least || run.rows.back().bytes > most) return false;
  return run.rows.back().bytes == most || next_size(run.rows) > static_cast<double>(most);
}

class Reader {
 public:
  void read(std::string_view line, std::uint64_t number) {
    if (const auto heading = read_heading(line)) {
      begin_if(runs_.back().began());
      runs_.back().heading = heading;
    } else if (const auto columns = read_column_names(line)) {
      begin_if(!runs_.back().rows.empty());
      runs_.back().columns = columns;
    } else if (is_error(line)) {
      note_error(line, number);
    } else if (const auto command = read_command(line)) {
      note_command(*command, line);
    } else if (!note_row(line, number)) {
      read_variables(line, exported_);
    }
  }

  // None, unless the text holds something that only hccl_test prints.
  std::vector<Run> finish() {
    if (!own_error_ && std::ranges::none_of(runs_, &Run::began)) return {};
    std::erase_if(runs_, [](const Run& run) { return run.command && !run.command->all_reduce; });
    return std::move(runs_);
  }

 private:
  void begin_if(bool another) {
    if (another) runs_.emplace_back();
    if (!runs_.back().command && !runs_.back().began()) runs_.back().env = exported_;
  }

  void note_error(std::string_view line, std::uint64_t number) {
    constexpr std::size_t most_quotes = 3;
    constexpr std::size_t longest_quote = 300;
    own_error_ = own_error_ || contains(line, "hccl_test_common.cc") || contains(line, ",all_reduce_test)");
    std::vector<Quote>& errors = runs_.back().errors;
    if (errors.size() < most_quotes) errors.push_back({"", number, std::string(trim(line).substr(0, longest_quote))});
  }

  void note_command(EchoedCommand command, std::string_view line) {
    begin_if(runs_.back().began() || !runs_.back().errors.empty());
    Run& run = runs_.back();
    Env env = exported_;
    read_variables(line, env);
    // Of two commands with no output between them, either may be the one that ran.
    if (run.command) {
      if (run.command->ranks != command.ranks) command.ranks.reset();
      command.all_reduce = command.all_reduce && run.command->all_reduce;
    }
    run.command = command;
    run.env = env;
  }

  bool note_row(std::string_view line, std::uint64_t number) {
    Run& run = runs_.back();
    if (!run.began() || !contains(line, "|")) return false;
    if (auto row = read_row(line, run.columns.value_or(usual_columns))) {
      row->line = number;
      // A smaller size is of another run, whose heading was lost.
      if (!run.rows.empty() && row->bytes < run.rows.back().bytes) {
        runs_.push_back({.columns = run.columns.value_or(usual_columns), .rows = {*row}});
      } else {
        run.rows.push_back(*row);
      }
      return true;
    }
    run.broken_row = run.broken_row || starts_like_row(line, run.heading.value_or(Heading()).min_bytes);
    return false;
  }

  std::vector<Run> runs_{1};
  Env exported_;
  bool own_error_ = false;
};

// What the text shows of a run comes before what the user says of all of them.
void add_link(const Run& run, const OutputRequest& request, Product product, BenchmarkTable& table) {
  Env env = run.env;
  env.insert(request.env.begin(), request.env.end());
  Parameters parameters = request.parameters;
  if (!run.env.empty()) parameters.erase("link");
  if (!is_link_stated(env, parameters)) return;
  Link link = resolve_link(env, parameters, product);
  // The text may show only one of the two.
  if (link.refusal) link.findings.emplace_back(*link.refusal).severity = Severity::warning;
  table.link = link.name;
  table.findings.insert(table.findings.end(), link.findings.begin(), link.findings.end());
  if (!request.parameters.contains("link") || link.name.empty()) return;
  const std::string& asked = request.parameters.at("link");
  if (contains(lower(link.name), asked)) return;
  table.findings.push_back(
      {.id = "hccl.other-link",
       .message = "the recipe asks for the link " + asked + ", and the run was set to " + link.name,
       .remedy = "Run it as the recipe says."});
}

BenchmarkTable table_of(const Run& run) {
  BenchmarkTable table{.rows = run.rows, .completed = is_complete(run)};
  if (run.command) table.ranks = run.command->ranks;
  if (!run.errors.empty()) {
    table.findings.push_back(
        {.id = "hccl.error",
         .message = "HCCL, the Ascend runtime or mpirun reported an error",
         .remedy = "Read the first error in ~/ascend/log. Check with `npu-smi info` that the devices are healthy, and "
                   "that no earlier run still holds them.",
         .evidence = run.errors});
  }
  return table;
}

}  // namespace

BenchmarkOutput read_runs(const OutputRequest& request) {
  Reader reader;
  std::string_view text = request.text;
  for (std::uint64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    reader.read(line, number);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  const std::vector<Run> runs = reader.finish();
  if (runs.empty()) return {};
  const Product product = find_product({}, request.parameters);
  BenchmarkOutput output{.refusal = resolve_link(request.env, request.parameters, product).refusal};
  if (output.refusal) return output;
  for (const Run& run : runs) add_link(run, request, product, output.tables.emplace_back(table_of(run)));
  return output;
}

}  // namespace fabricgate::hccl
