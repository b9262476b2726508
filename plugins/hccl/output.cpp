#include "output.hpp"

#include "devices.hpp"
#include "fabricgate/text.hpp"
#include "link.hpp"
#include "sizes.hpp"

namespace fabricgate::hccl {
namespace {

constexpr std::size_t default_columns = 4;

struct Run {
  std::optional<EchoedCommand> command;
  Env env;  // the variables that the log echoes
  std::optional<Heading> heading;
  std::optional<std::size_t> columns;
  std::vector<BenchmarkRow> rows;
  std::optional<Quote> broken_row;
  std::uint64_t first_line = 0;
  bool maybe_other = false;  // the log also echoes another program's command before this table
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

  // Returns no runs unless the text has a line that only hccl_test prints.
  std::vector<Run> finish() {
    if (!saw_hccl_test_error_ && std::ranges::none_of(runs_, &Run::began)) return {};
    return std::move(runs_);
  }

 private:
  void begin_if(bool another) {
    if (another) runs_.emplace_back();
    if (!runs_.back().command && !runs_.back().began()) runs_.back().env = exported_;
  }

  void note_error(std::string_view line, std::uint64_t number) {
    constexpr std::size_t max_quotes = 3;
    saw_hccl_test_error_ =
        saw_hccl_test_error_ || contains(line, "hccl_test_common.cc") || contains(line, ",all_reduce_test)");
    std::vector<Quote>& errors = runs_.back().errors;
    if (errors.size() < max_quotes) errors.push_back(quote_of(line, number));
  }

  void note_command(EchoedCommand command, std::string_view line) {
    begin_if(runs_.back().began() || !runs_.back().errors.empty());
    Run& run = runs_.back();
    Env env = exported_;
    read_variables(line, env);
    // If two commands have no output between them, either one may have produced the table.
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
    if (auto row = read_row(line, run.columns.value_or(default_columns))) {
      row->line = number;
      // A smaller size starts another run, whose heading is missing.
      if (!run.rows.empty() && row->bytes < run.rows.back().bytes) {
        runs_.push_back({.columns = run.columns.value_or(default_columns), .rows = {*row}});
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
  bool saw_hccl_test_error_ = false;
};

bool spans_servers(const Run& run) {
  return run.command && run.command->ranks_per_server > 0 && run.command->ranks > run.command->ranks_per_server;
}

void check_run_pairing(const Run& run, const Env& env, Parameters parameters, Link& link) {
  if (link.pairing == Pairing::not_needed || spans_servers(run)) return;
  if (env.contains(visible_variable) || env.contains(test_devices_variable)) parameters.erase("devices");
  const DeviceChoice choice = choose_devices({}, env, parameters, run.command ? run.command->ranks : std::nullopt);
  if (!choice.refusal) return check_pairing(choice.devices, link);
  Finding& finding = link.findings.emplace_back(*choice.refusal);
  finding.severity = Severity::warning;
  finding.message += ", so the pairing of devices was not checked";
}

// Variables in the log take priority over the user's --env, which takes priority over the recipe's parameters.
void add_link(const Run& run, const OutputRequest& request, BenchmarkTable& table) {
  Env env = run.env;
  env.insert(request.env.begin(), request.env.end());
  Parameters parameters = request.parameters;
  if (is_link_stated(env, {})) parameters.erase("link");
  Link link = resolve_link(env, parameters, {});
  if (link.refusal) {
    link.refusal->remedy =
        "Run it again with one of the two variables set to 1 and the other to 0. If the log shows only one of them, "
        "give the other with --env.";
    return table.findings.push_back(*link.refusal);
  }
  check_run_pairing(run, env, parameters, link);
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
       .message = "the recipe asks for the link " + asked + ", but the run was set to " + link.name});
}

// Looks for sizes that the table lacks. Call it only for a table that has rows and was not just cut off at the end.
std::optional<Finding> find_missing_rows(const Run& run, const EchoedCommand& command) {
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
    finding.message += command.factor || command.increment ? "the step in its command" : "a regular step";
  } else {
    return std::nullopt;
  }
  return finding;
}

std::optional<Finding> find_other_check(const Run& run) {
  Finding finding{.id = "check.not-in-input", .severity = Severity::warning};
  if (run.maybe_other) {
    finding.message =
        "the log shows commands for both all_reduce_test and another program before this table, so it could be from "
        "either";
    finding.remedy = "Give each run its own file.";
  } else if (run.command && spans_servers(run)) {
    finding.message = "the run had " + counted(run.command->ranks.value_or(0), "rank") + ", " +
                      std::to_string(run.command->ranks_per_server.value_or(0)) +
                      " per server, but this check covers only one server";
    finding.remedy = "Run it on each server by itself, with mpirun's -n equal to -p.";
  } else {
    return std::nullopt;
  }
  return finding;
}

Finding skipped_run(const Run& run) {
  const bool failed = !run.errors.empty() ||
                      std::ranges::any_of(run.rows, [](const BenchmarkRow& row) { return row.correct == false; });
  return {.id = "input.unrelated",
          .severity = failed ? Severity::warning : Severity::info,
          .message = "the output from line " + std::to_string(run.first_line) +
                     " is from another hccl_test program, not all_reduce_test, and was skipped" +
                     (failed ? ", though it shows a failure" : ""),
          .remedy = "Only the output of all_reduce_test is judged."};
}

BenchmarkTable table_of(const Run& run) {
  const EchoedCommand command = run.command.value_or(EchoedCommand());
  BenchmarkTable table{.rows = run.rows, .ranks = command.ranks};
  if (!run.rows.empty() && (!run.heading || reaches_end(run.rows, *run.heading, command))) {
    const std::optional<Finding> missing = find_missing_rows(run, command);
    table.completed = !missing;
    if (missing) table.findings.push_back(*missing);
  }
  if (const auto other = find_other_check(run)) table.findings.push_back(*other);
  if (!run.errors.empty()) {
    table.findings.push_back({.id = "hccl.error",
                              .message = "HCCL, the Ascend runtime or the launcher reported an error",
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
      if (run.first_line != 0) others.push_back(skipped_run(run));
      continue;
    }
    // If the log sets neither variable, an illegal pair came from the user's --env, so reject it as bad input.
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
