#include "judge/logs/table_reader.hpp"

#include "judge/logs/collective.hpp"

namespace fabricgate::judge {
namespace {

// The text after the "# " that starts a comment, ignoring any prefix before it.
std::string_view comment_of(std::string_view line) {
  const std::size_t mark = line.find("# ");
  return mark == std::string_view::npos ? std::string_view() : trim(line.substr(mark + 2));
}

// The collective in a program name such as "all_reduce_perf", which may have a folder, or a suffix such as _mpi.
std::string collective_named(std::string_view program) {
  program = trim(program.substr(program.rfind('/') + 1));
  return std::string(program.substr(0, program.find("_perf")));
}

}  // namespace

TableReader::Stage TableReader::heading_stage(std::string_view comment) {
  if (comment.starts_with("nccl-tests version ") || comment.starts_with("fabricgate {\"run\"")) return Stage::version;
  if (comment.starts_with("Collective test starting")) return Stage::name;
  if (comment.starts_with("nThread")) return Stage::steps;
  if (comment.starts_with("Rank ") && contains(comment, " Pid ")) return Stage::ranks;
  return Stage::nothing;
}

bool TableReader::is_heading(std::string_view line) {
  return heading_stage(comment_of(line)) != Stage::nothing;
}

bool TableReader::is_ended_by(std::string_view line) const {
  const std::string_view comment = comment_of(line);
  if (const Stage stage = heading_stage(comment); stage != Stage::nothing) {
    if (stage != Stage::ranks) return stage <= stage_;
    Scanner scan{comment};
    int rank = 0;
    return stage_ == Stage::table || (scan.number_after("Rank", rank) && rank == 0 && table_.ranks.contains(0));
  }
  // An excerpt of a log may have several tables with no heading between them.
  return table_.completed && (RowReader().read_names(comment) || RowReader::begins_row(line));
}

bool TableReader::read(std::string_view text, const Place& place) {
  const std::string_view comment = comment_of(text);
  if (stage_ == Stage::nothing) table_.first_line = place.line;
  if (!comment.empty() && (read_heading(comment, place) || read_footer(comment, place))) return true;
  if (rows_.read_names(comment)) {
    columns_ = split(comment, " \t");
    table_.shows_cpu_time = has(columns_, "cputime");
  } else if (!rows_.read(text, place, table_)) {
    return false;
  } else if (stage_ == Stage::nothing && table_.rows.empty()) {
    return true;  // any program could print two numbers and a type, so this is not yet a table
  }
  stage_ = Stage::table;
  return true;
}

bool TableReader::read_heading(std::string_view comment, const Place& place) {
  Scanner scan{comment};
  const Stage stage = heading_stage(comment);
  stage_ = std::max(stage_, stage);
  if (int version = 0; stage == Stage::version && scan.number_after("nccl-library=", version))
    table_.nccl_version = version;
  if (stage == Stage::name && scan.skip_past(":")) table_.collective = collective_named(scan.rest);
  if (Steps steps; stage == Stage::steps && scan.number_after("minBytes", steps.min_bytes) &&
                   scan.number_after("maxBytes", steps.max_bytes) && scan.number_after("step:", steps.step)) {
    steps.multiplies = scan.skip("(factor)");
    table_.steps = steps;
  }
  if (int rank = 0; stage == Stage::ranks && scan.number_after("Rank", rank)) {
    require_rank_count(rank, place);
    RankLine line;
    scan.number_after("Group", line.group);
    if (!scan.number_after("Pid", line.process) || !scan.skip_past(" on ")) return true;
    line.host = scan.word();
    if (!scan.skip_past(" device ")) return true;
    scan.number_after("", line.device);
    if (scan.skip_past("]")) line.device_name = trim(scan.rest);
    table_.ranks[rank] = std::move(line);
  }
  if (std::uint64_t bytes = 0; scan.skip("Reducing maxBytes to ") && scan.number(bytes) && scan.skip(" ")) {
    table_.reduced_bytes = bytes;
    table_.out_of_time = scan.skip("due to time");
    return true;
  }
  return stage != Stage::nothing;
}

bool TableReader::read_footer(std::string_view comment, const Place& place) {
  Scanner scan{comment};
  if (std::uint64_t failures = 0; scan.skip("Out of bounds values") && scan.number_after(":", failures)) {
    if (failures != 0 || contains(scan.rest, "FAILED")) table_.wrong_values = place.quote("# " + std::string(comment));
  } else if (scan.skip("Avg bus bandwidth")) {
    table_.completed = true;
    table_.footer_line = place.line;
    if (contains(comment, "FAILED")) table_.missed_minimum = place.quote("# " + std::string(comment));
    if (double mean = 0; scan.number_after(":", mean)) table_.stated_mean_busbw = mean;
  } else {
    return false;
  }
  rows_.flush(table_);
  stage_ = Stage::table;
  return true;
}

std::string_view TableReader::host_in(std::string_view stuck, std::uint64_t process) const {
  std::size_t longest = 0;
  for (const auto& [rank, line] : table_.ranks) {
    const std::string_view host = std::string_view(line.host).substr(0, line.host.find('.'));
    if (line.process == process && stuck.ends_with(host)) longest = std::max(longest, host.size());
  }
  if (longest != 0) return stuck.substr(stuck.size() - longest);
  const std::size_t start = stuck.find_first_not_of("-0123456789");
  return start == std::string_view::npos ? stuck : stuck.substr(start);
}

std::optional<Table> TableReader::finish() {
  if (stage_ == Stage::nothing) return std::nullopt;
  rows_.finish(table_);
  if (table_.collective.empty()) {
    if (const auto inferred = infer_collective(table_, columns_)) table_.collective = name_of(*inferred);
  }
  return std::move(table_);
}

}  // namespace fabricgate::judge
