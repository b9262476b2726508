#include "output.hpp"

#include "devices.hpp"
#include "fabricgate/text.hpp"
#include "link.hpp"
#include "sizes.hpp"

namespace fabricgate::hccl {
namespace {

constexpr std::size_t usual_columns = 4;

struct Run {
  std::optional<EchoedCommand> command;
  Env env;  // as far as the text shows it
  std::optional<Heading> heading;
  std::optional<std::size_t> columns;
  std::vector<BenchmarkRow> rows;
  std::optional<Quote> broken_row;
  std::uint64_t first_line = 0;
  bool maybe_other = false;  // another program's command was echoed along with its own
  std::vector<Quote> errors;

  bool began() const { return heading || columns; }
};

Quote quote_of(std::string_view line, std::uint64_t number) {
  constexpr std::size_t longest_quote = 300;
  return {"", number, std::string(trim(line).substr(0, longest_quote))};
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
    Run& run = runs_.back();
    if (run.first_line == 0 && (run.began() || !run.errors.empty())) run.first_line = number;
  }

  // None, unless the text holds something that only hccl_test prints.
  std::vector<Run> finish() {
    if (!own_error_ && std::ranges::none_of(runs_, &Run::began)) return {};
    return std::move(runs_);
  }

 private:
  void begin_if(bool another) {
    if (another) runs_.emplace_back();
    if (!runs_.back().command && !runs_.back().began()) runs_.back().env = exported_;
  }

  void note_error(std::string_view line, std::uint64_t number) {
    constexpr std::size_t most_quotes = 3;
    own_error_ = own_error_ || contains(line, "hccl_test_common.cc") || contains(line, ",all_reduce_test)");
    std::vector<Quote>& errors = runs_.back().errors;
    if (errors.size() < most_quotes) errors.push_back(quote_of(line, number));
  }

  void note_command(EchoedCommand command, std::string_view line) {
    begin_if(runs_.back().began() || !runs_.back().errors.empty());
    Run& run = runs_.back();
    Env env = exported_;
    read_variables(line, env);
    // Of two commands with no output between them, either may be the one that ran.
    if (run.command) {
      if (run.command->ranks != command.ranks) command.ranks.reset();
      if (run.command->factor != command.factor || run.command->increment != command.increment)
        command.factor = command.increment = std::nullopt;
      run.maybe_other = run.maybe_other || command.all_reduce != run.command->all_reduce;
      command.all_reduce = command.all_reduce || run.command->all_reduce;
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
    if (!run.broken_row && starts_like_row(line, run.heading.value_or(Heading()).min_bytes))
      run.broken_row = quote_of(line, number);
    return false;
  }

  std::vector<Run> runs_{1};
  Env exported_;
  bool own_error_ = false;
};

bool spans_servers(const Run& run) {
  return run.command && run.command->ranks_per_server > 0 && run.command->ranks > run.command->ranks_per_server;
}

void check_twins_of(const Run& run, const Env& env, Parameters parameters, Link& link) {
  if (link.twins == Twins::free || spans_servers(run)) return;
  if (env.contains(visible_variable) || env.contains(test_devices_variable)) parameters.erase("devices");
  const DeviceChoice choice = choose_devices({}, env, parameters, run.command ? run.command->ranks : std::nullopt);
  if (!choice.refusal) return check_twins(choice.devices, link);
  Finding& finding = link.findings.emplace_back(*choice.refusal);
  finding.severity = Severity::warning;
  finding.message += ", so it was not checked whether the devices pair up";
}

// What the text shows of a run comes first, then the user's variables, and only then the recipe's parameters.
void add_link(const Run& run, const OutputRequest& request, BenchmarkTable& table) {
  Env env = run.env;
  env.insert(request.env.begin(), request.env.end());
  Parameters parameters = request.parameters;
  if (is_link_stated(env, {})) parameters.erase("link");
  Link link = resolve_link(env, parameters, {});
  if (link.refusal) {
    link.refusal->remedy += " If the log shows only one of the two, give the other with --env.";
    return table.findings.push_back(*link.refusal);
  }
  check_twins_of(run, env, parameters, link);
  if (is_link_stated(env, parameters)) {
    table.link = link.name;
  } else {
    std::erase_if(link.findings, [](const Finding& finding) { return finding.severity == Severity::info; });
  }
  table.findings.insert(table.findings.end(), link.findings.begin(), link.findings.end());
  if (!request.parameters.contains("link") || link.name.empty()) return;
  const std::string& asked = request.parameters.at("link");
  if (contains(lower(link.name), asked)) return;
  table.findings.push_back(
      {.id = "hccl.other-link",
       .message = "the recipe asks for the link " + asked + ", and the run was set to " + link.name,
       .remedy = "Run it as the recipe says."});
}

// Of a table that has rows, and is not simply cut short.
std::optional<Finding> find_hole(const Run& run, const EchoedCommand& command) {
  Finding finding{.id = "size.missing",
                  .severity = Severity::warning,
                  .remedy = "Give the whole output, with no other program's lines mixed into it."};
  if (!run.heading) {
    finding.message = "the table has no heading, so its last size is not known";
  } else if (run.broken_row) {
    finding.message = "a row of the table cannot be read";
    finding.evidence = {*run.broken_row};
  } else if (run.rows.front().bytes > run.heading->min_bytes) {
    finding.message = "the table lacks its first row, of " + counted(run.heading->min_bytes, "byte");
  } else if (has_gap(run.rows, command)) {
    finding.message = "the table lacks rows: its sizes do not follow ";
    finding.message += command.factor || command.increment ? "the step of its command" : "any one step";
  } else {
    return std::nullopt;
  }
  return finding;
}

std::optional<Finding> find_other_check(const Run& run) {
  Finding finding{.id = "check.not-in-input", .severity = Severity::warning};
  if (run.maybe_other) {
    finding.message = "the table follows the commands of all_reduce_test and of another program, and may be either's";
    finding.remedy = "Give each run its own file.";
  } else if (run.command && spans_servers(run)) {
    finding.message = "the run had " + counted(run.command->ranks.value_or(0), "rank") + ", " +
                      std::to_string(run.command->ranks_per_server.value_or(0)) +
                      " to a server, and this check is of one server alone";
    finding.remedy = "Run it on each server by itself, with mpirun's -n equal to -p.";
  } else {
    return std::nullopt;
  }
  return finding;
}

Finding left_out(const Run& run) {
  const bool failed = !run.errors.empty() ||
                      std::ranges::any_of(run.rows, [](const BenchmarkRow& row) { return row.correct == false; });
  return {.id = "input.unrelated",
          .severity = failed ? Severity::warning : Severity::info,
          .message = "the output from line " + std::to_string(run.first_line) +
                     " is of another hccl_test program than all_reduce_test, and was left out" +
                     (failed ? ", though it shows a failure" : ""),
          .remedy = "Only the output of all_reduce_test is judged."};
}

BenchmarkTable table_of(const Run& run) {
  const EchoedCommand command = run.command.value_or(EchoedCommand());
  BenchmarkTable table{.rows = run.rows, .ranks = command.ranks};
  if (!run.rows.empty() && (!run.heading || reaches_end(run.rows, *run.heading, command))) {
    const std::optional<Finding> hole = find_hole(run, command);
    table.completed = !hole;
    if (hole) table.findings.push_back(*hole);
  }
  if (const auto other = find_other_check(run)) table.findings.push_back(*other);
  if (!run.errors.empty()) {
    table.findings.push_back(
        {.id = "hccl.error",
         .message = "HCCL, the Ascend runtime or the launcher reported an error",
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
  BenchmarkOutput output;
  std::vector<Finding> others;
  for (const Run& run : reader.finish()) {
    if (run.command && !run.command->all_reduce) {
      if (run.first_line != 0) others.push_back(left_out(run));
      continue;
    }
    // With nothing of the link in the text, an illegal pair is the user's own input.
    if (is_link_stated(request.env, {}) && !is_link_stated(run.env, {})) {
      Parameters parameters = request.parameters;
      parameters.erase("link");
      if (const Link link = resolve_link(request.env, parameters, {}); link.refusal) return {.refusal = link.refusal};
    }
    add_link(run, request, output.tables.emplace_back(table_of(run)));
  }
  if (others.empty()) return output;
  if (output.tables.empty()) return {.refusal = others.front()};
  std::ranges::copy(others, std::back_inserter(output.tables.front().findings));
  return output;
}

}  // namespace fabricgate::hccl
