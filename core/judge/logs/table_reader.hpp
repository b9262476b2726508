#pragma once

#include "judge/logs/row_reader.hpp"

namespace fabricgate::judge {

// Reads one run of nccl-tests, or of a port of it: its heading, its table and its footer.
class TableReader {
 public:
  // Whether the line starts the next run, and so ends this one.
  bool is_ended_by(std::string_view line) const;
  // Returns false if the text is not part of the benchmark's output.
  bool read(std::string_view text, const Place& place);

  // Interleaved output can glue the end of a row onto a host's name. Returns the host name without that text, which it
  // finds by looking up `process` among the ranks in the heading.
  std::string_view host_in(std::string_view stuck, std::uint64_t process) const;
  bool has_run() const { return stage_ != Stage::nothing; }
  bool has_footer() const { return table_.completed; }
  static bool is_heading(std::string_view line);
  bool in_row() const { return rows_.in_row(); }

  // Null if there was no run.
  std::optional<Table> finish();

 private:
  enum class Stage { nothing, version, name, steps, ranks, table };
  static Stage heading_stage(std::string_view comment);
  bool read_heading(std::string_view comment, const Place& place);
  bool read_footer(std::string_view comment, const Place& place);

  Stage stage_ = Stage::nothing;
  Table table_;
  RowReader rows_;
  std::vector<std::string> columns_;
};

}  // namespace fabricgate::judge
